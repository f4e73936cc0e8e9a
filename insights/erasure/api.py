from ninja import Field, Router, Schema

from insights.erasure.end_users import Erased, erase_end_user
from teams.api_auth import KeyAuth, KeyRequest

router = Router(tags=["Erasure"], auth=KeyAuth("admin"))


class EndUserIn(Schema):
    key: str = Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$", description="Such as `user_id`.")
    value: str = Field(min_length=1, max_length=2000)


@router.post("/erasures", response=Erased)
def erase(request: KeyRequest, body: EndUserIn) -> Erased:
    """Erase the runs, retrievals and personal insights of the end user who has this value in the context."""
    return erase_end_user(request.auth.project, body.key, body.value, actor=request.auth.actor)
