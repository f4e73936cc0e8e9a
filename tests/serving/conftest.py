import pytest


@pytest.fixture
def ask(api):
    def ask(task, *, api=api, **fields):
        response = api.post("/insights/query", json={"task": task, **fields})
        assert response.status_code == 200, response.text
        return response.json()

    return ask


@pytest.fixture
def served(ask):
    return lambda task, **fields: [insight["id"] for insight in ask(task, **fields)["insights"]]


@pytest.fixture
def gift_card(add_insight):
    return add_insight(
        "Check the gift card's balance before charging it.", id="gift-card", trigger="A customer pays with a gift card"
    )
