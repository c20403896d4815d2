name: Notebooks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  notebooks:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {os: ubuntu-latest, python: "3.14"}
          - {os: macos-latest, python: "3.12"}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the upgrade test runs the first release's commit
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make install
      - name: Run every lesson
        run: |
          source .venv/bin/activate
          mkdir -p build/executed
          status=0
          for lesson in notebooks/*.ipynb; do
            papermill --cwd notebooks --execution-timeout 240 --no-progress-bar \
              "$lesson" "build/executed/$(basename "$lesson")" || status=1
          done
          exit "$status"
      - name: Compare with the saved outputs
        run: .venv/bin/pytest --nbval --nbval-current-env notebooks/*.ipynb
      - name: Stop Airflow
        if: always()
        run: make down
      - name: Upgrade a workspace of the first release
        run: make dev && .venv/bin/pytest tests/course/test_upgrade.py
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: executed-${{ matrix.os }}
          path: build/executed/
