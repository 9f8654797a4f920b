"""Task outcomes as JUnit XML, which CI services display."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from exactnets.api.formatting import escape_unprintable

from .output import PROVED, REFUTED
from .tasks import CommandTask, TaskOutcome


class JUnitReport:
    """An unexpected verdict is a failure. "Unknown", bad input and an unfinished task are errors."""

    def __init__(self, suite_name: str, tasks: Sequence[CommandTask]) -> None:
        self._suite_name, self._tasks = suite_name, tasks
        self._cases: list[Element] = []
        self._total_seconds = 0.0

    @staticmethod
    def _build_case(outcome: TaskOutcome) -> Element:
        task, result = outcome.task, outcome.result
        if isinstance(result, str):
            seconds, message, details = 0.0, result, []
        else:
            expected = task.expected_verdict or "proved"
            message = outcome.save_error or f"expected {expected}, found {result.verdict}"
            seconds, details = result.seconds, [*result.reasons, *result.notes]
        message, details = escape_unprintable(message), list(map(escape_unprintable, details))
        names = {"classname": escape_unprintable(task.id), "name": escape_unprintable(task.name)}
        case = Element("testcase", names, time=f"{seconds:.3f}")
        if outcome.exit_code != PROVED:
            tag = "failure" if outcome.exit_code == REFUTED else "error"
            SubElement(case, tag, message=message).text = "\n".join([message, *details])
        elif details:  # such as a failed outline step, or a vacuous claim
            SubElement(case, "system-out").text = "\n".join(details)
        return case

    def add_outcome(self, outcome: TaskOutcome) -> None:
        self._cases.append(self._build_case(outcome))
        if not isinstance(outcome.result, str):
            self._total_seconds += outcome.result.seconds

    def render_xml(self) -> bytes:
        """Return the report. Each task that has no outcome yet appears as an error."""
        root = Element("testsuites")
        suite = SubElement(root, "testsuite", name=escape_unprintable(self._suite_name))
        suite.extend(self._cases)
        for task in self._tasks[len(self._cases) :]:
            suite.append(self._build_case(TaskOutcome(task, "the run did not finish")))
        for attribute, tag in (("tests", "testcase"), ("failures", "*/failure"), ("errors", "*/error")):
            suite.set(attribute, str(len(suite.findall(tag))))
        suite.set("time", f"{self._total_seconds:.3f}")
        indent(root)
        document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
        return document + b"\n"
