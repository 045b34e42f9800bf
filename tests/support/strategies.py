from hypothesis import strategies as st

from incubator import Pattern, Topology
from tests.support import oracle

seeds = st.integers(0, 2**32)
# Around the edges of a stored word (52), a span (56) and a machine word (64).
sides = st.sampled_from(
    [1, 2, 3, 5, 6, 7, 13, 46, 47, 51, 52, 53, 56, 57, 58, 63, 64, 65, 104, 105]
)
counts = st.lists(st.integers(0, 8), unique=True, max_size=6)


def spelling(births, survivals, states=2):
    return f"B{''.join(map(str, births))}/S{''.join(map(str, survivals))}/C{states}"


@st.composite
def patterns(draw, states=(2,)):
    """Soups anywhere on the plane or on a grid, with comments and a generation count."""
    count = draw(st.sampled_from(states))
    density = draw(st.sampled_from([0, 0.01, 0.5, 0.97, 1]))
    grid = oracle.random_grid(draw(seeds), draw(sides), draw(sides), density, count)
    rule = spelling(draw(counts), draw(counts), count)
    topology = draw(st.sampled_from([None, None, "T110,111", "P105,120", "K106*+1,107", "T0,120"]))
    pattern = Pattern.from_array(grid, rule, topology)
    far = st.integers(-(2**59), 2**59)
    cells = pattern.packed if topology else pattern.packed.moved(draw(far), draw(far))
    words = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), max_size=12)
    tricky = st.sampled_from(["Rule: B2/S", "Generation: 5", "x = 1, y = 1", "3o!", "#P 1 2"])
    comments = tuple(f"#C {text}".rstrip() for text in draw(st.lists(words | tricky, max_size=3)))
    grid = Topology.parse(topology or "")
    return Pattern(cells, pattern.rule, grid, draw(st.integers(0, 10**30)), comments)
