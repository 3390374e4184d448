"""Where a competitor's entered version stands. It is read from the live site, so it obeys the freeze."""

from typing import Any

from arena.league.bots import WITHDRAWN, Version
from arena.site.axis import figures_of
from arena.site.ruleset_page import RulesetPage


def rank_of(page: RulesetPage | None, entered: Version) -> dict[str, Any]:
    """Return the fields of `api/me` that come from the standings. Those that are not known are None."""
    fields: dict[str, Any] = dict.fromkeys(("rank", "best_rank", "worst_rank", "ranked", "earlier_rank")) | {"games": 0}
    if not page:
        return fields
    versions, table = page.versions.get(entered.name, []), page.standings
    fields["games"] = next((row.games for version, row in versions if version.id == entered.id), 0)
    shown = page.current.get(entered.name)
    # The contest may give a bot params. That makes another version, which stands in for the entered one.
    if not shown or (shown.id != entered.id and shown.files_submission != entered.submission):
        return fields
    row = table.rows[page.places[entered.name]]
    fields |= {"rank": row.rank, "games": row.games} | ({"left_out": WITHDRAWN} if row.status == "withdrawn" else {})
    if not row.rank:
        return fields
    rivals = [one for one in table.rows if one.rank and one.group == row.group and one is not row]
    fields |= {"best_rank": row.best_rank, "worst_rank": row.worst_rank, "ranked": len(rivals) + 1}
    earlier = [one for one in versions if 0 < (one[0].submission or 0) < (entered.submission or 0) and one[1].games]
    if earlier and (merit := figures_of(table, max(earlier, key=lambda one: one[0].submission or 0)[1])[0]) is not None:
        fields["earlier_rank"] = 1 + sum((figures_of(table, one)[0] or 0) > merit for one in rivals)
    return fields
