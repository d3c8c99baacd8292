"""Fetches a public corpus into the cache, where the other commands find its datasets when given no --dataroot."""

from jaxdst.commands.flags import Flag, Options
from jaxdst.corpora.download import ARCHIVES, BASE_URL, download

FLAGS = [
    Flag("corpus", "text", f"{' or '.join(ARCHIVES)}.", required=True, positional=True),
    Flag("base_url", "text", "The address of the folder that holds the archives.", BASE_URL),
]


def run(options: Options) -> None:
    folders = download(options.corpus, options.base_url)
    for folder, datasets in zip(folders, ARCHIVES[options.corpus].values(), strict=True):
        print(f"{', '.join(datasets)}: {folder}")
