"""Choose a bot's primary layout, and put the layouts in their declared order."""

from bothost.errors import BotError
from bothost.project import Layout, Project


def arrange_layouts(project: Project) -> list[Layout]:
    layouts: dict[str, Layout] = {}
    for name in project.registry.names("layouts"):
        try:
            layouts[name] = project.registry.load("layouts", name)(project)
        except BotError as error:
            project.problems.warning(None, str(error))
    layouts = _in_order(layouts)
    project.format = _primary(project, layouts)
    if project.format:
        layouts[project.format].narrow()
        layouts = _in_order({project.format: layouts[project.format], **layouts})
    return list(layouts.values())


def _primary(project: Project, layouts: dict[str, Layout]) -> str | None:
    source = project.source
    found = [name for name, layout in layouts.items() if layout.recognises()]
    if not (found or source.model or project.find("bot")):
        advice = project.registry.advice("layouts", None, "If it is a single file, name that file.")
        fault = f"No installed plugin finds a bot at {source.path}."
        raise BotError(f"{fault} {advice} Make one with: bothost init")
    rivals = [name for name in found if layouts[name].after.isdisjoint(found)]
    if len(rivals) > 1:
        project.problems.warning(
            None,
            f"{source.path} holds a bot in each of these formats: {', '.join(rivals)}. They are "
            f"read as one, with {rivals[0]} as its format. If they are two, give each a folder.",
        )
    return next(iter(rivals), None)


def _in_order(layouts: dict[str, Layout]) -> dict[str, Layout]:
    """As given, except that each waits for those that it comes after."""
    waiting, ordered = dict(layouts), {}
    while waiting:
        ready = [name for name, layout in waiting.items() if layout.after.isdisjoint(waiting)]
        if not ready:
            raise BotError(
                f"The layouts {', '.join(waiting)} wait for each other. See their 'after'."
            )
        ordered[ready[0]] = waiting.pop(ready[0])
    return ordered
