INTENTS = {"Order": "inform", "Yes": "affirm|inform", "Price": "request(price)"}


def rounded(turn):
    return [(acts, round(probability, 6)) for acts, probability in turn.user]
