import numpy as np
import pytest

from facerun.outputs.lettering import lettering
from support.clips import needs


@pytest.mark.parametrize("names", [("李明", "王芳"), ("علي", "عمر"), ("Zoë", "Zoé")])
def test_names_in_other_scripts_are_drawn_with_their_own_letters(names):
    needs("fc-match")
    one, other = (lettering(name, 1.0, 2) for name in names)
    assert one.max() == other.max() == 255
    assert not np.array_equal(one, other)  # as two rows of question marks or boxes would be
