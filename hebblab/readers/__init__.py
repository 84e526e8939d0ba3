"""The readers for formats other than delimited text. They use only the public plugin API."""

from hebblab.plugin import Reader, hookimpl

from .archives import Gzip, Zip
from .arff import Arff
from .arrays import Matlab, Npy, Npz
from .patterns import Fann, Snns
from .pictures import Picture
from .prose import Letters, Words
from .records import Json
from .sounds import Sound
from .tables import Excel, Parquet


@hookimpl
def hebblab_readers() -> list[type[Reader]]:
    """The last are asked first: workbooks and `.npz` files are zip archives too."""
    texts = [Letters, Words, Fann, Snns, Arff, Json]
    return [*texts, Picture, Sound, Parquet, Matlab, Npy, Gzip, Zip, Npz, Excel]
