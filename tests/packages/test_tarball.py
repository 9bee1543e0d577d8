"""The tarball, unpacked away from the checkout."""
import shlex
import shutil

from installed import Installed, PortableChecks, newest, output_of
from support import ROOT, run


class Tarball(PortableChecks, Installed):
    @classmethod
    def setUpClass(cls):
        cls.top = cls.shared_folder() / "moved here"
        cls.top.mkdir()
        output_of("tar", "-xf", newest("nspan-*.tar.gz"), "--strip-components=1", cwd=cls.top)
        cls.program, cls.library = cls.top / "bin/nspan", cls.top / "lib/libnspan.so"
        cls.bundled, cls.licences = cls.top / "lib/nspan", cls.top / "share/doc/nspan/licenses"

    def test_it_runs_through_a_link(self):
        (self.folder / "link").symlink_to(self.program)
        self.assert_runs_main_job(self.folder / "link")

    def test_a_user_can_replace_an_lgpl_library(self):
        copy = shutil.copytree(self.top, self.folder / "copy", symlinks=True)
        folder = output_of("pkg-config", "--variable=libdir", "libmicrohttpd").strip()
        shutil.copy(f"{folder}/libmicrohttpd.so", copy / "lib/nspan/libnspan-microhttpd.so.12")
        self.assert_serves_viewer(copy / "bin/nspan")

    def test_a_c_program_builds_against_it(self):
        with self.export() as export:
            export.kernel(0, 60)
            export.kernel(40, 100)
        flags = output_of("pkg-config", "--cflags", "--libs", "nspan",
                          PKG_CONFIG_PATH=f"{self.top}/lib/pkgconfig")
        output_of("cc", ROOT / "examples/active_time.c", *shlex.split(flags),
                  f"-Wl,-rpath,{self.top}/lib", cwd=self.folder)
        self.assertEqual(output_of(self.folder / "a.out", self.path, "10/"), "GPU 0: 90 ns\n")

    def test_it_has_the_manual(self):
        self.assertEqual((self.top / "share/man/man1/nspan.1").read_text(),
                         run("generate", "man").stdout)
