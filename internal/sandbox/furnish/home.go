package furnish

import (
	"errors"
	"fmt"
	"maps"
	"os"
	osuser "os/user"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"bungyo/internal/base/disk"
	"bungyo/internal/base/lazy"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/sandbox"
	"bungyo/internal/secret"
)

var credentialSyntax = sync.OnceValue(func() *regexp.Regexp {
	const (
		word    = `(?:token|passw|passphrase|secret|auth|key|credential)`
		element = `<!--.*?-->|<servers>.*?</servers>|<[\w.-]*` + word + `[\w.-]*>.*?</[\w.-]*>`
		line    = `(?m:^[^\n<]*` + word + `[\w"']*[ \t]*(?:=|: | ")[^\n]*|^[ \t]*[#;][^\n]*)`
	)
	return regexp.MustCompile(`(?is)` + element + `|` + line)
})

// withoutCredentials drops the comments, credential settings and user names in URLs from a settings file.
func withoutCredentials(settings string) string {
	return secret.WithoutURLCredentials(credentialSyntax().ReplaceAllString(settings, ""))
}

// furnishHome puts the settings of the user's tools in the command's home, and makes the tools look there.
func (j *job) furnishHome() error {
	if err := once(j.scratch("home.ready"), j.populateHome); err != nil {
		return err
	}
	for _, place := range slices.Concat(toolchain.Moved, toolchain.Settings) {
		for _, variable := range place.Variables {
			delete(j.Env, variable)
		}
	}
	j.Env[toolchain.UVTools.Variables[0]] = filepath.Join(j.Home, uvTools)
	if j.Tier != sandbox.Full {
		if err := j.redirectYarn(j.showInheritedSettings()); err != nil {
			return err
		}
	}
	if j.Tier != sandbox.Full || j.Home != accountHome() { // Java reads neither HOME nor TMPDIR
		j.Env.Prepend("JAVA_TOOL_OPTIONS", " ", fmt.Sprintf(`-Duser.home="%s" -Djava.io.tmpdir="%s" -XX:-UsePerfData`, j.Home, j.Tmp))
	}
	return nil
}

// accountHome is the home directory that the system has on record for this user.
func accountHome() string {
	account, err := osuser.Current()
	if err != nil {
		return ""
	}
	return account.HomeDir
}

// showInheritedSettings exists because Cargo, Yarn and others read the settings in every directory above the copy,
// which is usually below the user's home, and stop at a file that they may not read. It returns the files that
// stay hidden, because they may hold credentials.
func (j *job) showInheritedSettings() (withheld []string) {
	for _, path := range disk.Glob(j.user.home, toolchain.Inherited...) {
		if settings, err := os.ReadFile(path); err == nil && !mayHoldCredentials(string(settings)) {
			j.Show(path)
		} else {
			withheld = append(withheld, path)
		}
	}
	return withheld
}

var possibleCredential = lazy.Regexp(`(?i)(token|secret|passw|passphrase|auth|key|credential)[\w"'-]*\s*[=:"]`)

func mayHoldCredentials(settings string) bool {
	return possibleCredential().MatchString(settings) || secret.WithoutURLCredentials(settings) != settings
}

func (j *job) populateHome() error {
	home, err := os.OpenRoot(j.HomeDir)
	if err != nil {
		return err
	}
	defer home.Close()

	// pnpm refuses to change a node_modules that was installed from a store at another path.
	store, pnpmSettings := j.cachePath(toolchain.PNPMStore), toolchain.BySystem(".config", "Library/Preferences")+"/pnpm/"
	files := map[string]string{
		".gitconfig":                 "[user]\n\tname = bungyo\n\temail = bungyo@localhost\n",
		pnpmSettings + "rc":          "store-dir=" + store + "\n",
		pnpmSettings + "config.yaml": fmt.Sprintf("storeDir: %q\n", store),
		filepath.Dir(toolchain.GoSettings.Path) + "/telemetry/mode": "off",
	}
	maps.Copy(files, freshResultFiles)
	maps.Copy(files, j.user.settings())
	for name, content := range files {
		err = errors.Join(err, disk.WriteIn(home, name, content, 0o600))
	}
	err = errors.Join(err, j.shareUVTools(home))
	if j.Home == j.user.home {
		return err
	}
	for _, name := range toolchain.Installs {
		if path := j.user.find(toolchain.Place{Path: name}); disk.Exists(path) {
			err = errors.Join(err, link(home, name, path))
		}
	}
	return err
}

// settings returns the user's toolchain settings without their credentials, by path below the home directory.
func (u *user) settings() map[string]string {
	files := map[string]string{}
	for _, file := range toolchain.Settings {
		if content, err := os.ReadFile(u.find(file)); err == nil {
			files[file.Path] = withoutCredentials(string(content))
		}
	}
	return files
}
