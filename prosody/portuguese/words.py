"""The Portuguese common words and function words."""

import gzip
from functools import cache
from pathlib import Path

DATA_DIRECTORY = Path(__file__).parent / "data"

UNSTRESSED = frozenset(
    """o a os as um uns de do da dos das dum duns em no na nos nas num nuns por ao aos à às com sem sob e mas nem ou
    que se me te lhe lhes vos lo la los las mo ma lho lha pra pro pras pros p'ra p'lo p'la co cos""".split()
)
"""Unstressed monosyllables (clitics)."""

_MASCULINE = "o os um uns do dos no nos ao aos pelo pelos num dum meu meus teu teus seu seus este esse aquele nosso"
_FEMININE = "a as uma umas da das na nas à às pela pelas numa duma minha minhas tua tuas sua suas esta essa aquela"
GENDERS = dict.fromkeys(_MASCULINE.split(), "+M+") | dict.fromkeys(_FEMININE.split(), "+F+")
"""The gender that each article or possessive implies for the next noun, in the notation of `morphology`."""

INVALID_LINE_ENDINGS = UNSTRESSED | frozenset(
    "uma umas duma dumas numa numas pelo pela pelos pelas para cujo cuja".split()
)

_FUNCTION_WORDS = UNSTRESSED | frozenset(
    """uma umas duma dumas numa numas pelo pela pelos pelas para ante após até contra desde entre perante sobre trás
    eu tu ele ela nós vós eles elas você vocês mim ti si comigo contigo consigo conosco connosco convosco dele dela
    deles delas nele nela neles nelas meu minha meus minhas teu tua teus tuas seu sua seus suas nosso nossa nossos
    nossas vosso vossa vossos vossas quem qual quais cujo cuja cujos cujas quanto quanta quantos quantas onde aonde
    donde quando como porque porquê quê pois porém contudo todavia portanto embora enquanto senão todo toda todos
    todas tudo nada algo alguém ninguém algum alguma alguns algumas nenhum nenhuma outro outra outros outras cada
    qualquer quaisquer mesmo mesma mesmos mesmas tal tais tanto tanta tantos tantas tão quão muito muita muitos muitas
    pouco pouca poucos poucas ambos ambas mais menos não sim já ainda sempre nunca jamais também só apenas talvez assim
    aqui aí ali lá cá além aquém agora ora hoje ontem amanhã antes depois então logo bem mal perto longe dentro fora
    quase enfim eis ó oh ah ai ui olá tá tô né cê dois duas três quatro cinco seis sete oito nove dez cem mil vez vezes
    acima abaixo atrás diante adiante acerca através apesar conforme durante mediante exceto salvo segundo demais
    ser sou és é somos sois são era eras éramos eram fui foste foi fomos foram seja sejas sejam fosse fosses fossem for
    fores forem serei serás será seremos serão seria seriam sendo sido estar estou estás está estamos estão estava
    estavas estavam estive esteve esteja estejam estiver estivesse estará estando ter tenho tens tem temos têm tinha
    tinhas tinham tive teve tenha tenham tiver tivesse terá teria tendo tido haver hei hás há hão havia houve haja
    haverá houver houvesse ir vou vais vai vamos vão ia iam irá irei iria iriam
    onze doze treze catorze quinze vinte trinta quarenta cinquenta sessenta setenta oitenta noventa
    poder posso podes pode podemos podem podia pude pôde possa pudesse poderá poderia""".split()
    + [
        start + ending
        for start in ("", "d", "n")
        for ending in """este esta estes estas isto esse essa esses essas isso aquele aquela aqueles aquelas
        aquilo""".split()
    ]
)


@cache
def load_common_words() -> frozenset[str]:
    """Return the common words of Brazil and Portugal, excluding names."""
    return frozenset(gzip.decompress((DATA_DIRECTORY / "words.txt.gz").read_bytes()).decode().split())


def is_function_word(normalized_word: str) -> bool:
    """Return whether the word is an article, pronoun, preposition, auxiliary or similar."""
    return normalized_word in _FUNCTION_WORDS
