"""What a registry says of a package besides its versions, as a store keeps it.

Each line begins with the time at which it was said, and only the lines of the latest time count.
So two stores merge by keeping the lines of both, though a tag may move back or go.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Listing:
    # In UTC. Empty if the registry was never asked.
    time: str = field(default="", compare=False)
    # With its registry, as in `npm:name`.
    package: str = ""
    tags: Mapping[str, str] = field(default_factory=dict)
    # The versions that are deprecated or yanked.
    withdrawn: frozenset[str] = frozenset()

    @classmethod
    def of(cls, lines: Sequence[Sequence[str]]) -> "Listing":
        """The listing in lines of words. ValueError has a line that is none of the three kinds."""
        time = max((words[0] for words in lines), default="")
        package, tags, withdrawn = "", {}, set()
        for words in lines:
            match words:
                case [earlier, *_] if earlier != time:
                    pass
                case [_, "package", name]:
                    package = name
                case [_, "tag", tag, version]:
                    tags[tag] = version
                case [_, "withdrawn", version]:
                    withdrawn.add(version)
                case _:
                    raise ValueError(" ".join(words))
        return cls(time, package, tags, frozenset(withdrawn))

    def lines(self) -> Iterator[str]:
        yield f"{self.time} package {self.package}"
        yield from (f"{self.time} tag {tag} {self.tags[tag]}" for tag in sorted(self.tags))
        yield from (f"{self.time} withdrawn {version}" for version in sorted(self.withdrawn))
