import pytest
from harness import filler

TREE = """
src/api/users.py src/api/orders.py src/billing/invoice.py src/billing/tax_table.py src/web/App.tsx src/web/Cart.tsx
tests/test_users.py tests/test_orders.py docs/errors.md .github/workflows/ci.yml Makefile
"""


@pytest.fixture
def shop(repo):
    """A small project whose AGENTS.md has only what every task needs."""
    for path in TREE.split():
        repo.write(path, "x\n")
    repo.write(
        "AGENTS.md", "# Shop\n\nAn online shop.\n\n## Commands\n\n- Test with `make test`.\n- NEVER push to main.\n"
    )
    return repo


@pytest.fixture
def oversized(shop):
    """The same with one section for some files and one for an occasional task."""
    shop.append("AGENTS.md", f"\n## API handlers\n\nHandlers live in `src/api/`.\n\n{filler('Handler', 120)}")
    steps = "1. Bump the version.\n2. Tag the commit.\n3. Publish the package.\n"
    shop.append("AGENTS.md", f"\n## Cutting a release\n\n{steps}\n{filler('Release', 120)}")
    shop.run("sync")
    shop.commit()
    return shop
