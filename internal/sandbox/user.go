package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/envvar"
	"bungyo/internal/secret"
)

// systemDirs are readable by every command. Homes, /tmp, /var, /run, /mnt and /srv are not among them.
var systemDirs = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys",
	"/nix/store", "/run/current-system", "/gnu/store", "/snap", "/var/cache/fontconfig", "/var/lib/ca-certificates",
}

var macSystemDirs = []string{"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot", "/Library", "/Applications",
	"/var/select", "/var/db/timezone", "/var/db/dyld", "/var/db/xcode_select_link"}

// systemSecrets are those that an ordinary user may be able to read.
var systemSecrets = []string{
	"/etc/ssl/private", "/etc/kubernetes", "/etc/rancher", "/etc/docker", "/etc/environment", "/etc/secrets",
	"/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/Library/Keychains",
	"/opt/homebrew/var", "/usr/local/var", "/home/linuxbrew/.linuxbrew/var", // Homebrew's databases and logs
}

// CredentialStores are the paths below the home directory that stay hidden even if the user shows a directory
// above them.
var CredentialStores = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".netrc", ".git-credentials", ".pgpass",
	".password-store", ".vault-token", ".terraform.d", ".codex", ".claude", ".claude.json",
	".config/gcloud", ".config/gh", ".config/git/credentials", ".local/share/keyrings", "Library/Keychains",
}

// A user is what a Sandbox learns once about the user's set-up.
type user struct {
	env   envvar.Map
	home  string // with links resolved
	tools Tools
	rules []rule // the system and the toolchains, less their secrets
}

// HomeOf returns the user's home directory, with links resolved, or a made-up one if they have none.
func HomeOf(env envvar.Map) string {
	if home := env["HOME"]; filepath.IsAbs(home) && abspath.Resolve(home) != "/" {
		return abspath.Resolve(home)
	}
	return "/home/bungyo"
}

func newUser(options Options) *user {
	u := &user{env: envvar.Parse(options.Env), tools: options.Furnisher.Tools()}
	u.home = HomeOf(u.env)
	if named := filepath.Clean(u.env["HOME"]); filepath.IsAbs(named) && named != u.home && abspath.Resolve(named) == u.home {
		u.rules = append(u.rules, rule{named, alias, []string{u.home}})
	}
	u.rules = append(u.rules, systemRules()...)
	u.rules = append(u.rules, u.toolchainRules(u.tools.Installed)...)
	secrets := slices.Concat(systemSecrets, u.inHome(CredentialStores), u.tools.Credentials)
	if os.Geteuid() == 0 {
		secrets = append(secrets, closedToOthers(abspath.Resolve("/etc"))...)
	}
	u.rules = append(u.rules, hideRules(secrets)...)
	return u
}

// closedToOthers returns what not every user may read below dir.
func closedToOthers(dir string) (paths []string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return nil // a command cannot read it either, or it is judged by where it leads
		}
		info, err := entry.Info()
		switch {
		case err != nil || info.Mode()&0o004 != 0:
		case info.IsDir():
			paths = append(paths, path)
			return fs.SkipDir
		case info.Size() > 0:
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func systemRules() []rule {
	if runtime.GOOS == "darwin" {
		return readRules(slices.Concat(systemDirs, macSystemDirs))
	}
	return readRules(systemDirs)
}

func (u *user) inHome(names []string) (paths []string) {
	for _, name := range names {
		paths = append(paths, filepath.Join(u.home, name))
	}
	return paths
}

// toolchainRules shows directories, less the secret files at their tops. One that is too wide to be a toolchain, such
// as the home directory itself, is left out.
func (u *user) toolchainRules(paths []string) (rules []rule) {
	tooWide := append(
		u.inHome([]string{".local/share", ".config", ".cache", "Library"}),
		abspath.Resolve("/tmp"),
		abspath.Resolve("/var/tmp"),
		"/run",
		"/proc",
		"/dev",
	)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		shown := readRules([]string{path})
		if len(shown) == 0 || slices.ContainsFunc(tooWide, func(wide string) bool { return abspath.Within(shown[0].path, wide) }) {
			continue
		}
		rules = append(rules, shown...)
		if dir := shown[0].path; !abspath.WithinAny(systemDirs, dir) {
			rules = append(rules, hideRules(secretsAtTop(dir))...)
		}
	}
	return rules
}

func secretsAtTop(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // it may be a file
	for _, entry := range entries {
		certificates := filepath.Ext(entry.Name()) == ".pem" && strings.Contains(dir, "cert")
		isSecret := entry.Type().IsRegular() && secret.IsFile(entry.Name()) && !certificates
		if isSecret || entry.Name() == ".git" {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths
}

// Extra returns the test of whether a path, free of links, is one that Options.Read lets commands read.
func (s *Sandbox) Extra() func(path string) bool {
	rules := sync.OnceValue(func() []rule {
		secrets := slices.DeleteFunc(slices.Clone(s.user().rules), func(r rule) bool { return r.access != hidden })
		return normalizeRules(slices.Concat(secrets, readRules(s.options.Read), hideRules(s.options.Hide)))
	})
	return func(path string) bool { return len(s.options.Read) > 0 && ruleAt(rules(), path).access == readable }
}
