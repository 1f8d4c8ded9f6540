"""Claude reads the runs behind a drafted proposal."""

import asyncio

from temporalio import activity

from activities.brain.claude.conversations import Conversations, Turn
from activities.brain.claude.prompting import Opening, data
from activities.review.stages import Stage
from twiceshy_core.brains import answers
from twiceshy_core.brains.answers import Unacceptable
from twiceshy_core.review import reading
from twiceshy_core.review.proposals import Proposal, ReviewDraft
from twiceshy_core.review.reading import ReviewAnswer
from twiceshy_core.workspace import Workspace

_RUNS = 4
_TURNS = 2


class Reader:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._conversations = Conversations(workspace)

    @activity.defn
    async def read_evidence(self, stage: Stage) -> Stage:
        """Answers with the problem, if Claude could not. A retry pays for no turn twice."""
        draft = await asyncio.to_thread(self._workspace.proposals.draft, stage.review_id)
        if not (
            proposal := next((each for each in draft.new if each.id in stage.proposals and not each.reading), None)
        ):
            return stage
        opening = await asyncio.to_thread(self._opening, draft, proposal)
        turn = Turn(run_id=None, conversation=f"review/{proposal.id}", opening=opening)
        problem = None
        while turn.number < _TURNS:
            reply = await self._conversations.ask_claude(turn)
            draft = draft.but(review=draft.review.but(tokens=draft.review.tokens + reply.tokens))
            if problem := reply.trouble:
                break
            try:
                said = answers.read(ReviewAnswer, reply.text)
            except Unacceptable as refusal:
                problem = self._workspace.redact(f"its answer was refused: {refusal}")[:300]
                again = [{"type": "text", "text": f"That was refused: {refusal}. Answer again, briefly."}]
                turn = turn.but(number=turn.number + 1, opening=None, content=again)
            else:
                said = said.but(reason=self._workspace.redact(said.reason))
                draft = reading.heeded(draft, proposal, said, len(proposal.evidence[:_RUNS]))
                break
        await asyncio.to_thread(self._workspace.proposals.save_draft, draft)
        return stage.but(problem=problem)

    def _opening(self, draft: ReviewDraft, proposal: Proposal) -> Opening:
        shown = proposal.model_dump(
            include={"kind", "playbooks", "title", "rationale", "support", "confidence", "diff"}
        )
        runs = [reading.transcript(self._workspace.runs.report(each.run_id)) for each in proposal.evidence[:_RUNS]]
        parts = [data("proposal", shown | {"backtest": proposal.backtest.says}), data("runs", runs)]
        parts += [f"The team's focus for this review: {draft.review.focus}"] if draft.review.focus else []
        playbook = self._workspace.playbooks_now()[proposal.playbooks[0]]
        return Opening(task="review", playbook=playbook, request="\n\n".join([*parts, "Give your verdict."]))
