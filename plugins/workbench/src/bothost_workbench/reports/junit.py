"""Results as JUnit XML, which CI servers show."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from click import unstyle

from bothost_workbench.reports.terminal import case_lines, mismatch_lines, printable
from bothost_workbench.results import Results

_MISTAKES_BEHIND = {
    "intent accuracy": "intent",
    "response accuracy": "response",
    "entity F1": "entities",
}


def junit_xml(results: Results) -> str:
    root = Element("testsuites", name=printable(results.bot))
    for title, suite in results.suites.items():
        parent = SubElement(root, "testsuite", name=title)
        for case in suite.cases:
            file, _, line = printable(case.where).rpartition(":")
            about = {"classname": file, "file": file, "line": line, "time": str(case.seconds)}
            element = SubElement(parent, "testcase", about, name=printable(case.name))
            if first := next((m for step in case.lines for m in step.mismatches), None):
                message = f"{first.where}: {first.what}: expected {first.expected}, got {first.got}"
                _fail(element, message, case_lines(case))
    for title, evaluation in results.evaluations.items():
        parent = SubElement(root, "testsuite", name=title)
        for name, score in evaluation.scores.items():
            element = SubElement(parent, "testcase", name=name, classname=title)
            if score < evaluation.min_score:
                mistakes = (m for m in evaluation.mistakes if m.what == _MISTAKES_BEHIND[name])
                lines = (line for mistake in mistakes for line in mismatch_lines(mistake))
                _fail(element, f"{score:.1%} is below {evaluation.min_score:.1%}", lines)
    for group in [root, *root]:
        group.set("tests", str(len(group.findall(".//testcase"))))
        group.set("failures", str(len(group.findall(".//failure"))))
        group.set("errors", "0")
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'


def _fail(case: Element, message: str, lines: Iterable[str]) -> None:
    SubElement(case, "failure", message=printable(message)).text = unstyle("\n".join(lines))
