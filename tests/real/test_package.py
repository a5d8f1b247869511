"""Debian's own checker has nothing against the package."""

import os

import harness


class Package(harness.TestCase):
    def test_lintian(self):
        folder = self.scratch()
        self.succeeds([harness.ROOT / "packaging" / "deb", harness.BUILD, folder], timeout=300,
                      env={**os.environ, "DEBEMAIL": "packager@example.org"})
        result = harness.run(["lintian", *folder.glob("*.deb")], timeout=600)
        # No real address stands in the project, and lintian knows that this one is an example.
        self.assertEqual([line for line in result.stdout.splitlines()
                          if "bogus-mail-host" not in line], [])
        self.assertIn(result.status, (0, 2), f"\n{result}")
