from ninja import Field, Router, Schema, Status

from insights.actions.forgetting import delete_trajectories
from insights.erasure.end_users import Erased, erase_end_user
from teams.api_auth import KeyAuth, KeyRequest
from trajectories.api import find_trajectory
from trajectories.api import router as trajectories_router

router = Router(tags=["Erasure"], auth=KeyAuth("admin"))


class EndUserIn(Schema):
    key: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$", description="Such as `user_id`.")
    value: str = Field(min_length=1, max_length=2000)


@router.post("/erasures", response=Erased)
def erase(request: KeyRequest, body: EndUserIn) -> Erased:
    """Erase the runs, retrievals and personal insights of the end user who has this value in the context."""
    return erase_end_user(request.auth.project, body.key, body.value, actor=request.auth.actor)


# One address has one router.
@trajectories_router.delete("/trajectories/{id}", auth=KeyAuth("curate"), response={204: None})
def delete_trajectory(request: KeyRequest, id: int) -> Status[None]:
    """Delete a run, with its quotes and example tasks."""
    project = request.auth.project
    delete_trajectories(project, [find_trajectory(project, id).pk], actor=request.auth.actor)
    return Status(204, None)
