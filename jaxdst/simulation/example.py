"""A small domain for demonstrations."""

from jaxdst.dialog.ontology import METHODS, Ontology

EXAMPLE_ONTOLOGY = Ontology(
    informable={
        "city": [
            *("lisbon", "london", "lyon", "vienna", "venice", "geneva", "genoa", "berlin"),
            *("dublin", "bern", "porto", "oslo", "prague", "paris", "milan", "munich"),
        ],
        "room": ["double", "single", "twin", "family", "suite"],
        "arrival": ["friday", "saturday", "monday", "thursday", "sunday", "tuesday", "wednesday"],
    },
    requestable=["price", "address", "phone", "parking", "breakfast"],
    methods=[method for method in METHODS if method != "byname"],
)
"""Finding a hotel room."""
