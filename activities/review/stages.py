"""The stages of a review. They hand each other ids, and keep the rest in the store."""

import asyncio
from collections import Counter, defaultdict
from datetime import UTC, datetime

from temporalio import activity
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from activities.review import incidents
from twiceshy_core.model import Model
from twiceshy_core.review import caution
from twiceshy_core.review.candidates import counted
from twiceshy_core.review.findings import Review
from twiceshy_core.review.history import Episode
from twiceshy_core.review.playbook_history import PlaybookHistory
from twiceshy_core.review.study import Study
from twiceshy_core.store.history import History
from twiceshy_core.store.incidents import Incidents
from twiceshy_core.store.retests import Retests
from twiceshy_core.workspace import Workspace

_MOST_APPLIED = 3


class OpenedReview(Model):
    review: Review
    force: bool = False


class Stage(Model):
    review_id: str
    proposals: tuple[str, ...] = ()
    """Ids of those that the next stage has work on."""
    problem: str | None = None


class ReviewStages:
    def __init__(self, client: Client, workspace: Workspace) -> None:
        self._client = client
        self._workspace = workspace
        self._history = History(workspace.database)
        self._reviews = workspace.reviews
        self._proposals = workspace.proposals

    @activity.defn
    async def open_review(self, opening: OpenedReview) -> Review:
        review = opening.review
        is_busy = False
        for other in await asyncio.to_thread(self._reviews.latest, 10, "running"):
            if other.id != review.id and await self._is_running(other):
                is_busy = True
            elif other.id != review.id:
                await asyncio.to_thread(self.fail_review, Stage(review_id=other.id, problem="its workflow was stopped"))
        return await asyncio.to_thread(self._open, opening, is_busy)

    @activity.defn
    async def study_history(self, stage: Stage) -> Stage:
        """Gather, mine, check and compare. Answers with the drafts that Claude should read."""
        await incidents.follow_up(self._workspace)
        return await asyncio.to_thread(self._study, stage)

    @activity.defn(no_thread_cancel_exception=True)
    def publish_proposals(self, stage: Stage) -> Stage:
        """Answers with those that may be applied without a person."""
        draft = self._proposals.draft(stage.review_id)
        workspace = self._workspace
        self._proposals.publish(draft)
        pending = self._proposals.all("pending")
        made = tuple(each.id for each in pending if each.review == stage.review_id)
        self._reviews.save(draft.review.but(proposals=made, fallback=stage.problem))
        # What Claude was to read, and could not, has had one check too few.
        if workspace.review_settings().apply != "auto" or stage.problem:
            return Stage(review_id=stage.review_id)
        fresh = {each.id for each in (*draft.new, *draft.refreshed) if each.reading or draft.review.brain != "claude"}
        playbooks = workspace.playbooks_now()
        earlier = self._proposals.all()
        lessons = {name: workspace.lessons.all(name) for name in playbooks}
        for name, known in lessons.items():
            known += [each for guide in workspace.guides.of(name) for each in guide.as_lessons(name)]
        safe = [each.id for each in pending if each.id in fresh and caution.is_safe(each, playbooks, lessons, earlier)]
        return Stage(review_id=stage.review_id, proposals=tuple(safe[:_MOST_APPLIED]))

    @activity.defn(no_thread_cancel_exception=True)
    def close_review(self, stage: Stage) -> None:
        review = self._reviews.get(stage.review_id)
        says = f"It read {counted(review.trials, 'trial')} of {counted(review.runs, 'run')} "
        says += f"({min(review.new_runs, review.runs):,} new), and made "
        says += counted(len(review.proposals), "proposal")
        says += f". It applied {len(stage.proposals)} by itself." if stage.proposals else "."
        states = Counter(each.state for each in self._workspace.proposals_now(self._proposals.all("pending")))
        if states["pending"] > len(review.proposals):
            says += f" Proposals pending: {states['pending']}."
        if states["blocked"]:
            says += f" Proposals that can no longer be applied: {states['blocked']}."
        self._end(review.but(status="done", says=says, applied=stage.proposals))

    @activity.defn(no_thread_cancel_exception=True)
    def fail_review(self, stage: Stage) -> None:
        review = self._reviews.get(stage.review_id)
        self._end(review.but(status="failed", says=f"It failed: {stage.problem}.", applied=stage.proposals))

    def _end(self, review: Review) -> None:
        self._reviews.save(review.but(ended_at=datetime.now(UTC)))
        self._proposals.discard_draft(review.id)

    async def _is_running(self, review: Review) -> bool:
        try:
            found = await self._client.get_workflow_handle(review.workflow_id, run_id=review.execution).describe()
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return False
        return found.status == WorkflowExecutionStatus.RUNNING

    def _open(self, opening: OpenedReview, is_busy: bool) -> Review:
        settings = self._workspace.review_settings()
        ended = self._history.ended()
        new = ended - sum(last.ended_runs for last in self._reviews.latest(1, "done"))
        review = opening.review.but(ended_runs=ended, new_runs=new, focus=self._workspace.redact(settings.focus))
        skipped = review.but(status="skipped", ended_at=review.started_at)
        if is_busy:
            review = skipped.but(says="It was skipped, because another review is running.")
        elif new < settings.min_runs and not opening.force:
            review = skipped.but(
                says=f"It was skipped: {counted(new, 'run')} ended since the last review, and "
                f"it needs {settings.min_runs} (min_runs)."
            )
        self._reviews.save(review if review.ended_at else review.but(brain=self._workspace.brain))
        return review

    def _study(self, stage: Stage) -> Stage:
        workspace = self._workspace
        review = self._reviews.get(stage.review_id)
        playbooks = workspace.playbooks_now()
        versions = workspace.guides.versions()
        workspace.lessons.align_with(playbooks)
        episodes: defaultdict[str, list[Episode]] = defaultdict(list)
        promotions: defaultdict[str, list[Episode]] = defaultdict(list)
        for episode in self._history.episodes(review.started_at):
            (promotions if episode.is_promotion else episodes)[episode.playbook].append(episode)
        readings = Incidents(workspace.database).all()
        services = {}
        merged = list[str]()
        for name, playbook in playbooks.items():
            for kept, older in workspace.lessons.merge(name):
                merged.append(
                    f"{name}: lesson {kept.id} takes in {counted(len(older), 'older one')}, which added nothing."
                )
            guides = [guide for each in versions.values() if any(name in g.playbooks for g in each) for guide in each]
            retested = Retests(workspace.database).runs(name)
            services[name] = PlaybookHistory(
                name,
                playbook,
                episodes[name],
                workspace.lessons.all(name),
                guides,
                promotions[name],
                readings,
                retested,
            )
        latest = {name: each[-1] for name, each in versions.items()}
        last = next(iter(self._reviews.latest(1, "done")), None)
        draft = Study(review.but(merged=tuple(merged[:50])), services, latest, self._proposals.all(), last).draft()
        self._proposals.save_draft(draft)
        return stage.but(proposals=tuple(each.id for each in draft.new) if review.brain == "claude" else ())
