"""Calling tools in this process, and reading their replies."""

import jsonschema

from opsherpa.tools.context import Context
from opsherpa.tools.registry import TOOLS, tool_named
from opsherpa.tools.replies import as_data

_VALIDATORS = {
    tool.name: jsonschema.Draft202012Validator(tool.describe()["outputSchema"]) for tool in TOOLS
}


def caller(services):
    def call(tool, **arguments):
        data = as_data(tool_named(tool).call(Context(services), arguments))
        _VALIDATORS[tool].validate(data)
        return data

    return call


def rules(result):
    return [finding["rule"] for finding in result["findings"]]


def finding(result, rule):
    (found,) = (each for each in result["findings"] if each["rule"] == rule)
    return found
