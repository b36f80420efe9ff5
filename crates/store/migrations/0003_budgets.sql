-- The latest API calls of each client: as many as the budget's longest window allows.
CREATE TABLE api_calls (
    client TEXT NOT NULL REFERENCES clients ON DELETE CASCADE,
    budget TEXT NOT NULL,
    number BIGINT NOT NULL,
    made_at BIGINT NOT NULL,
    PRIMARY KEY (client, budget, number)
);
