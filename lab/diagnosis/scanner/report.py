"""The result of a scan."""

import difflib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from lab.diagnosis.scanner.examine import Options, examine
from lab.diagnosis.scanner.files import File
from lab.diagnosis.scanner.finding import Effect, Finding
from lab.diagnosis.scanner.fixes import Fixes, fixes_for
from lab.diagnosis.scanner.installed import installation
from lab.diagnosis.scanner.rules import RULE_NAMES
from lab.display import View
from lab.display.text import count
from lab.errors import BadInput
from lab.lesson import Lesson
from lab.masking import mask_all

MAX_WITHOUT_TABLE = 20  # findings; a longer report ends with a count for each rule


@dataclass(frozen=True, repr=False)
class Report(View):
    files: tuple[File, ...]
    findings: tuple[Finding, ...]
    options: Options
    excused: int = 0  # findings that a `noqa` comment hides

    template = "scan"

    @property
    def summary(self) -> str:
        files = count(len(self.files), "file")
        excused = f" `# noqa` excuses {count(self.excused, 'finding')}." if self.excused else ""
        if not self.findings:
            return f"No findings in {files}.{excused}"
        effects = Counter(finding.effect for finding in self.findings)
        tally = ", ".join(f"{effect}: {effects[effect]}" for effect in Effect if effects[effect])
        return f"{count(len(self.findings), 'finding')} in {files} ({tally}).{excused}"

    @property
    def by_rule(self) -> list[tuple[str, Effect, int, int]]:
        """For a long report: each rule and effect, with its findings and files, the worst first."""
        if len(self.findings) <= MAX_WITHOUT_TABLE:
            return []
        paths = defaultdict(list)
        for finding in self.findings:
            paths[finding.rule, finding.effect].append(finding.path)
        rows = [(*key, len(names), len(set(names))) for key, names in paths.items()]
        return sorted(rows, key=lambda row: (list(Effect).index(row[1]), -row[2], row[0]))

    @property
    def offer(self) -> str:
        fixable = sum(finding.fixable for finding in self.findings)
        return f"`lab scan --fix` or `.fixes()` can fix {fixable} for you." if fixable else ""

    def fixes(self) -> Fixes:
        """The changes that are certain to keep the meaning. Nothing is written until `.apply()`."""
        return fixes_for(self.files, self.options)

    def to_json(self) -> str:
        keys = ("path", "line", "rule", "effect", "message")
        rows = [{key: getattr(finding, key) for key in keys} for finding in self.findings]
        return json.dumps(mask_all(rows), indent=2, ensure_ascii=False)

    def __str__(self) -> str:
        lines = [*map(str, self.findings)]
        if rows := self.by_rule:
            table = [("Rule", "Effect", "Findings", "Files"), *rows]
            lines += ["", *("{:24}{:17}{:>8}{:>7}".format(*row) for row in table), ""]
        return "\n".join([*lines, self.summary, self.offer]).rstrip()


def scan(
    *files: File,
    lessons: Mapping[str, Lesson] | None = None,
    ignore: Iterable[str] = (),
    obey_noqa: bool = True,
    import_path: Sequence[str] | None = None,
) -> Report:
    """Report what Airflow 3 would do with the code in these files.

    `lessons` says which lesson teaches each topic. `ignore` names the rules to leave out.
    `import_path` has the Airflow and providers to judge by; by default it is the lab's own.
    """
    options = Options(installation(import_path), lessons or {}, _known_rules(ignore), obey_noqa)
    examined = examine(files, options)
    findings = (finding for result in examined for finding in result.findings(options.lessons))
    return Report(files, tuple(findings), options, sum(result.excused for result in examined))


def _known_rules(given: Iterable[str]) -> frozenset[str]:
    lists = [given] if isinstance(given, str) else given
    names = frozenset(name.strip() for listed in lists for name in listed.split(","))
    for name in sorted(names - RULE_NAMES):
        near = difflib.get_close_matches(name, RULE_NAMES, n=1)
        raise BadInput(
            f"The scan has no rule {name!r}.",
            next_step=f"Did you mean {near[0]}?"
            if near
            else "Use a name that a finding shows in [brackets].",
        )
    return names
