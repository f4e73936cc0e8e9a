from django.db.models import QuerySet
from ninja import Body, Router
from ninja import Status as Answer
from ninja.pagination import paginate

from insights.effects import schemas
from insights.effects.experiments import actions
from insights.effects.feedback import Feedback, give_feedback
from insights.effects.models import Experiment
from teams.api_auth import KeyAuth, KeyRequest

router = Router(tags=["Effects"], auth=KeyAuth("curate"))
READS_EXPERIMENTS, ADMIN = KeyAuth("curate", "admin"), KeyAuth("admin")


@router.post("/feedback", auth=KeyAuth("query"), response=Feedback, tags=["agents"], summary="Report how a run ended")
def report_feedback(request: KeyRequest, feedback: Body[Feedback]) -> Feedback:
    """It may follow its query at once. A repeat changes nothing, and another outcome replaces the first."""
    give_feedback(request.auth.project, feedback)
    return feedback


@router.get("/experiments", auth=READS_EXPERIMENTS, response=list[schemas.ExperimentOut])
@paginate
def list_experiments(request: KeyRequest) -> QuerySet[Experiment]:
    """Newest first."""
    return actions.experiments_of(request.auth.project)


@router.post("/experiments", auth=ADMIN, response={201: schemas.ExperimentOut})
def start_experiment(request: KeyRequest, plan: Body[actions.Plan]) -> Answer[Experiment]:
    return Answer(201, actions.start_experiment(request.auth.project, plan, actor=request.auth.actor))


@router.get("/experiments/{int:id}", auth=READS_EXPERIMENTS, response=schemas.ExperimentOut)
def get_experiment(request: KeyRequest, id: int) -> Experiment:
    """Look as often as you like: the interval allows for it."""
    return actions.find_experiment(request.auth.project, id)


@router.post("/experiments/{int:id}/stop", auth=ADMIN, response=schemas.ExperimentOut)
def stop_experiment(request: KeyRequest, id: int) -> Experiment:
    """Every run gets its rules again, and the result is final."""
    return actions.stop_experiment(request.auth.project, id, actor=request.auth.actor)
