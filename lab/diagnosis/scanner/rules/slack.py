"""Ways of calling its hooks that the Slack provider has dropped."""

import ast
from collections.abc import Iterator

from lab.diagnosis.scanner.finding import Problem, failure_at
from lab.diagnosis.scanner.rules.arguments import airflow_callee
from lab.diagnosis.source.code import Code
from lab.diagnosis.topics import Topic

CONNECTION_ARGUMENTS = {"SlackWebhookHook": "slack_webhook_conn_id", "SlackHook": "slack_conn_id"}
OLD_METHODS = {
    ("SlackWebhookHook", "execute"): "Call `.send(text=...)`.",
    ("SlackHook", "send_file"): "Call `.send_file_v1_to_v2(...)` with the same arguments.",
}


def positional_arguments(code: Code) -> Iterator[Problem]:
    for kind, name in CONNECTION_ARGUMENTS.items():
        for call in _hooks(code, kind):
            if call.args:
                yield Problem(
                    call.lineno,
                    "slack-argument",
                    kind,
                    failure_at(code, call),
                    f"`{kind}` no longer takes arguments by position.",
                    f"Pass only the connection's id, as `{name}=`.",
                    Topic.CONNECTIONS,
                )


def old_methods(code: Code) -> Iterator[Problem]:
    for (kind, method), instead in OLD_METHODS.items():
        hooks = set(_hooks(code, kind))
        stored = {
            ast.unparse(target)
            for assignment in code.all(ast.Assign)
            for target in assignment.targets
            if assignment.value in hooks and isinstance(target, ast.Attribute)
        }
        for call in code.calls(method):
            if not isinstance(call.func, ast.Attribute):
                continue
            if code.origin(call.func.value) in hooks or code.full_name(call.func.value) in stored:
                yield Problem(
                    call.func.end_lineno or call.lineno,
                    "slack-method",
                    method,
                    failure_at(code, call),
                    f"`{kind}` no longer has `{method}`.",
                    instead,
                    Topic.CONNECTIONS,
                )


def _hooks(code: Code, kind: str) -> list[ast.Call]:
    return [call for call in code.calls(kind) if airflow_callee(code, call, kind)]
