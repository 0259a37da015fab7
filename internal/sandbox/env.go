package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"bungyo/internal/base/abspath"
	"bungyo/internal/base/envvar"
	"bungyo/internal/secret"
)

// sessionVariables lead to the user's agents, desktop and terminal, or send a command's output outside the copy.
var sessionVariables = []string{
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "SESSION_MANAGER", "GPG_AGENT_INFO", "GPG_TTY", "GNUPGHOME", "KRB5CCNAME",
	"DOCKER_HOST", "CONTAINER_HOST", "KUBECONFIG", "STY", "WSL_INTEROP", "SUDO_ASKPASS", "SUDO_COMMAND",
	"ENV", "BASH_ENV", "CDPATH", "OLDPWD", "PWD", "TMP", "TEMP",
}

// leadsOutside reports whether a variable points at something of the user's that a command must leave alone.
func leadsOutside(name string) bool {
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	if hasPrefix("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_SSL_CA") {
		return false
	}
	return slices.Contains(sessionVariables, name) || hasPrefix("GIT_", "SSH_", "DBUS_", "TMUX", "VSCODE_", "BUNGYO_")
}

func (j *job) filterEnvironment() {
	j.env = envvar.Map{}
	for name, value := range j.user.env {
		withheld := secret.IsVariable(name, value) || leadsOutside(name) || slices.Contains(j.user.tools.OutputVariables, name)
		if !withheld || slices.Contains(j.options.PassEnv, name) {
			j.env[name] = abspath.Relocate(value, j.view.Root, j.top())
		}
	}
	maps.Copy(j.env, envvar.Map{
		// Set, so that tools do not watch for changes; false, so that Jest and its like write new snapshots.
		"CI": cmp.Or(j.env["CI"], "false"), "TERM": "dumb", "DEBIAN_FRONTEND": "noninteractive",
		"EDITOR": "true", "VISUAL": "true", "GIT_EDITOR": "true", "GIT_TERMINAL_PROMPT": "0",
		"PAGER": "cat", "GIT_PAGER": "cat", "MANPAGER": "cat", "BROWSER": "true",
		"TMPDIR": j.tmp(),
	})
	if !slices.Contains(j.options.PassEnv, "LANGUAGE") {
		maps.Copy(j.env, envvar.EnglishMessages(j.env))
	}
	j.replaceProxyVariables()
}
