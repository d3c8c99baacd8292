from jaxdst.encoding.encoder import Encoder


class WordEncoder(Encoder): ...
