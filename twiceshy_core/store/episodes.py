"""Failed trials, found by their words."""

from sqlalchemy import Connection, select

from twiceshy_core.runs.records import Run, Trial
from twiceshy_core.store.database import Database
from twiceshy_core.store.fulltext import FullText
from twiceshy_core.store.tables import rehearsals, runs, trials

_WORDS = FullText("trial_words")
_CANDIDATES = 200
_OWN_PLAYBOOK = 1.5


def index_trial(connection: Connection, run_id: str, trial: Trial) -> None:
    if failure := trial.failure:
        said = (failure.step, failure.brief, failure.output[-1500:], failure.logged[:300], trial.lesson or "")
        _WORDS.put(connection, f"{run_id} {'r' * trial.rehearsed}{trial.number}", " ".join(said))


class Episodes:
    def __init__(self, database: Database) -> None:
        self._database = database

    def search(self, query: str, playbook: str, limit: int) -> list[tuple[Run, Trial, Trial]]:
        """Each with its run and that run's last trial. The best match is first, and `playbook` has a head start."""
        with self._database.reading() as connection:
            scores = _WORDS.search(connection, query, _CANDIDATES)
            run_of = {key: key.rpartition(" ")[0] for key in scores}
            own = set(
                connection.scalars(select(runs.c.id).filter_by(playbook=playbook).where(runs.c.id.in_(run_of.values())))
            )
            best = sorted(scores, key=lambda key: -scores[key] * (_OWN_PLAYBOOK if run_of[key] in own else 1))
            return [_episode(connection, key) for key in best[:limit]]


def _episode(connection: Connection, key: str) -> tuple[Run, Trial, Trial]:
    run_id, _, number = key.rpartition(" ")
    run = connection.scalar(select(runs.c.data).filter_by(id=run_id))
    tried = {
        f"{mark}{row.number}": Trial.model_validate(row.data)
        for mark, table in (("r", rehearsals), ("", trials))
        for row in connection.execute(select(table).filter_by(run_id=run_id).order_by(table.c.number))
    }
    return Run.model_validate(run), tried[number], [*tried.values()][-1]
