"""The public interface as plain data, and how a later one can break it."""

import argparse
import inspect
from unittest import mock

import wlkit
from wlkit.cli import main


def describe():
    """Every public name with its arguments, and every command with its flags."""
    found = {}
    inner = [getattr(wlkit, name) for name in wlkit.__all__]
    for module in [wlkit, *filter(inspect.ismodule, inner)]:
        for name in module.__all__:
            found |= _entries(f"{module.__name__}.{name}", getattr(module, name))
    return found | _commands()


def breaks(released, now):
    """A line for each way in which a program written for `released` could fail."""
    faults = []
    for name, before in released.items():
        if name not in now:
            faults.append(f"{name} is gone")
            continue
        kept = [entry for entry in now[name] if entry in before]
        if kept != before:
            faults.append(f"{name} had {before}, and has {now[name]}")
        if not " ".join(_by_position(now[name])).startswith(" ".join(_by_position(before))):
            faults.append(f"{name} has a new argument before an old one")
        faults += [
            f"{name} has the new {entry}"
            for entry in now[name]
            if entry not in before and entry.endswith("required")
        ]
    return faults


def _by_position(entries):
    return [entry for entry in entries if entry.startswith("POSITIONAL")]


def _entries(name, thing):
    if inspect.ismodule(thing):
        return {name: []}
    if name.endswith(".METHODS"):
        return {name: [f"{key} is {cls.__name__}" for key, cls in thing.items()]}
    if isinstance(thing, int | tuple):
        return {name: [repr(value) for value in (thing if isinstance(thing, tuple) else [thing])]}
    if not inspect.isclass(thing) or thing.__module__ == "builtins":
        return {name: _arguments(thing) if inspect.isfunction(inspect.unwrap(thing)) else []}
    entries = {name: [] if issubclass(thing, Exception) else _arguments(thing)}
    for base in thing.__mro__:
        if base.__name__ in wlkit.__all__ or not base.__module__.startswith("wlkit"):
            entries[f"{name} is a {base.__name__}"] = []
        if not base.__module__.startswith("wlkit"):
            if issubclass(thing, Exception):
                continue
            break
        for member, value in vars(base).items():
            if inspect.isfunction(value) and not member.startswith("_"):
                entries[f"{name}.{member}"] = _arguments(getattr(thing, member))
            elif isinstance(value, property) and not member.startswith("_"):
                entries[f"{name}.{member}"] = []
    return entries


def _arguments(function):
    return [
        f"{p.kind.name} {p.name} {'required' if _is_required(p) else _default(p)}"
        for p in inspect.signature(function).parameters.values()
    ]


def _is_required(parameter):
    return parameter.default is parameter.empty and "VAR" not in parameter.kind.name


def _default(parameter):
    return "any number" if "VAR" in parameter.kind.name else f"= {parameter.default!r}"


def _commands():
    with mock.patch.object(
        argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=SystemExit
    ) as parse:
        try:
            main([])
        except SystemExit:
            parser = parse.call_args.args[0]
    (commands,) = (action for action in parser._actions if action.nargs == argparse.PARSER)
    found = {"$ wlkit": [flag for action in parser._actions for flag in action.option_strings]}
    for name, command in commands.choices.items():
        found[f"$ wlkit {name}"] = list(map(_flag, command._actions))
    return found


def _flag(action):
    name = " ".join(action.option_strings) or f"POSITIONAL {action.dest}"
    takes = f"nargs={action.nargs} type={getattr(action.type, '__name__', 'str')}"
    ending = "required" if action.required else f"= {action.default!r}"
    return f"{name} {takes} choices={action.choices and list(action.choices)} {ending}"
