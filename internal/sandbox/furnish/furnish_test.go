package furnish

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/flock"
	"bungyo/internal/testkit/testrepo"
)

func TestCachesAreEmptiedPastTheirLimitUnlessInUse(t *testing.T) {
	dir := t.TempDir()
	entry := filepath.Join(dir, "caches/shared/entry")
	must(t, disk.MakeDirs(filepath.Dir(entry)))
	must(t, os.WriteFile(entry, make([]byte, 1<<20), 0o600))
	survives := func(limit int64) bool {
		must(t, disk.Remove(filepath.Join(dir, measuredFile)))
		must(t, trimCaches(dir, limit))
		return disk.Exists(entry)
	}
	if !survives(2 << 20) {
		t.Error("emptied below the limit")
	}
	inUse, err := flock.Wait(t.Context(), filepath.Join(dir, "lock"), flock.Shared)
	must(t, err)
	if !survives(1) {
		t.Error("emptied while in use")
	}
	inUse.Release()
	if survives(1) {
		t.Error("kept past the limit")
	}
}

func TestIdleRepositoriesLoseTheirCaches(t *testing.T) {
	parent := t.TempDir()
	for name, idle := range map[string]time.Duration{"recent": 2 * time.Hour, "idle": 2 * maxCacheIdleTime} {
		dir := filepath.Join(parent, name)
		must(t, errors.Join(disk.MakeDirs(dir+"/caches"), trimCaches(dir, maxCacheBytes)))
		must(t, os.Chtimes(filepath.Join(dir, measuredFile), time.Time{}, time.Now().Add(-idle)))
	}
	must(t, errors.Join(disk.MakeDirs(parent+"/foreign/caches", parent+"/own"), trimCaches(parent+"/own", maxCacheBytes)))
	if got, want := disk.Glob(parent, "*/caches"), []string{parent + "/foreign/caches", parent + "/recent/caches"}; !slices.Equal(got, want) {
		t.Errorf("left %v, want %v", got, want)
	}
}

func TestSettingsLoseTheirCredentials(t *testing.T) {
	for _, tt := range []struct{ name, settings, want string }{
		{"npm", "@a:registry=https://h/\r\n//h/:_authToken=X\r\n//h/:_password=X\r\n_auth = X\r\n; old X", "@a:registry=https://h/"},
		{"yarn", "npmRegistryServer: \"https://h\"\nnpmAuthToken: X\n\"//h/:_authToken\" \"X\"", "npmRegistryServer: \"https://h\""},
		{"pip", "[global]\nindex-url = https://me:X@h/simple", "[global]\nindex-url = https://h/simple"},
		{"password with an at sign", "index-url = https://me@x:X@X@h/simple", "index-url = https://h/simple"},
		{"token in a query", "index-url = https://h/simple?token=X\ntimeout = 9", "timeout = 9"},
		{"cargo", "[registries.a]\nindex = \"https://h\"\ntoken = \"X\"\n[env]\nMY_API_KEY = \"X\"", "[registries.a]\nindex = \"https://h\"\n\n[env]"},
		{"go", "GOPROXY=https://X@h,https://X@i\nGOFLAGS=-mod=mod", "GOPROXY=https://h,https://i\nGOFLAGS=-mod=mod"},
		{"maven", "<s><!-- X --><servers>\n<id>X</id></servers><url>https://h</url><gpg.passphrase><![CDATA[X]]></gpg.passphrase></s>", "<s><url>https://h</url></s>"},
	} {
		if got := strings.TrimSpace(withoutCredentials(tt.settings)); got != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRegistriesComeFromTheUsersSettings(t *testing.T) {
	home := testrepo.New(t, testrepo.Files{
		".npmrc":           "@corp:registry=https://npm.example.com/\nproxy=http://a.example.com:3128\nhttps-proxy = http://b.example.com\n",
		".m2/settings.xml": "<settings xmlns=\"http://c.example.com/1\">\n<url>https://maven-proxy.example.com/m2</url>\n</settings>",
	})
	u := newUser([]string{
		"HOME=" + home.Dir, "GOPROXY=https://go.example.com|http://localhost:3000,direct", "UV_INDEX_URL=https://me:pw@uv.example.com/simple",
		"npm_config_proxy=http://d.example.com", "API_URL=https://e.example.com",
	})
	var got []string
	for _, d := range u.registries() {
		if strings.HasSuffix(d.Host, "example.com") || d.Host == "localhost" {
			got = append(got, d.String())
		}
	}
	slices.Sort(got)
	want := []string{"go.example.com:443", "localhost:3000", "maven-proxy.example.com:443", "npm.example.com:443", "uv.example.com:443"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAWithheldLinkIsLeftOutOfAMirror(t *testing.T) {
	from, to := t.TempDir(), t.TempDir()
	must(t, disk.MakeDirs(filepath.Join(from, "node_modules")))
	for _, name := range []string{"shown", "withheld"} {
		must(t, os.Symlink("../lib", filepath.Join(from, "node_modules", name)))
	}
	must(t, Transplant(t.Context(), from, to, "node_modules", func(name string) bool { return name == "node_modules/withheld" }))
	entries, err := os.ReadDir(filepath.Join(to, "node_modules"))
	if err != nil || len(entries) != 1 || entries[0].Name() != "shown" {
		t.Errorf("the mirror holds %v, with the error %v; want only the link that is not withheld", entries, err)
	}
}
