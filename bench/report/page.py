"""Replaces what stands between a page's markers, and nothing else."""


def fill(page: str, sections: dict[str, str]) -> str:
    for name, text in sections.items():
        begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
        before, _, rest = page.partition(begin)
        _, found, after = rest.partition(end)
        if not found:
            raise ValueError(f"the page lacks {begin} followed by {end}")
        page = f"{before}{begin}\n{text}\n{end}{after}"
    return page
