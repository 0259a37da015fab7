package sandbox

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bungyo/internal/base/abspath"
	"bungyo/internal/testkit/testrepo"
)

// permits evaluates the path rules of a Seatbelt command line as macOS does: the last match decides.
func permits(args []string, operation, path string) (allowed bool) {
	for _, m := range regexp.MustCompile(`(?m)^\((allow|deny) ([^(]*)\(subpath \(param "(\w+)"\)\)\)$`).FindAllStringSubmatch(args[len(args)-1], -1) {
		parameter := args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, m[3]+"=") })]
		if slices.Contains(strings.Fields(m[2]), operation) && abspath.Within(parameter[len(m[3])+1:], path) {
			allowed = m[1] == "allow"
		}
	}
	return allowed
}

func TestTheSeatbeltProfileEnforcesTheRules(t *testing.T) {
	r := newRig(t, everyTier[0], nil)
	const odd = `odd") (allow default) ("`
	r.home.Write(testrepo.Files{".rustup/x": "", odd + "/x": ""})
	r.options.Read = []string{r.home.Path(odd)}
	j := job{
		options: furnished(r.options),
		user:    newUser(furnished(r.options)),
		support: support{Status: Status{Tier: Seatbelt}},
		view:    r.view,
	}
	must(t, j.prepare(t.Context()))
	defer func() { must(t, j.finish()) }()
	j.rules = normalizeRules(j.rules)
	args := j.seatbeltArgs()

	for _, tt := range []struct {
		path        string
		read, write bool
	}{
		{r.copy.Path("README"), true, true},
		{j.env["TMPDIR"] + "/x", true, true},
		{j.env["xcrun_db"], true, true},
		{j.env["TMPPREFIX"] + "x", true, true},
		{j.scratch("shims/mktemp"), true, false},
		{j.env["HOME"] + "/x", true, true},
		{j.env["GOCACHE"] + "/x", true, true},
		{"/usr/bin/env", true, false},
		{r.home.Path(".rustup/x"), true, false},
		{r.home.Path(odd + "/x"), true, false},
		{r.repo.Path(".git/objects/x"), true, false},
		{r.repo.Path(".git/config"), false, false},
		{r.repo.Path("README"), false, false},
		{r.home.Path(".ssh/id_rsa"), false, false},
		{r.home.Path(".cache/bungyo/state.db"), false, false},
		{abspath.Resolve("/etc/ssl/private/key"), false, false},
	} {
		if read, write := permits(args, "file-read-data", tt.path), permits(args, "file-write*", tt.path); read != tt.read || write != tt.write {
			t.Errorf("%s: read %v and write %v, want %v and %v", tt.path, read, write, tt.read, tt.write)
		}
	}
	j.command.Network = true
	closed, open := args[len(args)-1], strings.Join(j.seatbeltArgs(), " ")
	if !strings.HasPrefix(closed, "(version 1)\n(deny default)\n") {
		t.Errorf("the profile does not start by denying everything:\n%s", closed)
	}
	if strings.Contains(closed, "allow default") {
		t.Errorf("want no %q in:\n%s", "allow default", closed)
	}
	if strings.Count(closed, "(") != strings.Count(closed, ")") {
		t.Errorf("the profile's parentheses do not balance:\n%s", closed)
	}
	const anywhere = `(remote ip "*:*")`
	if strings.Contains(closed, anywhere) {
		t.Error("a command without the network may connect anywhere")
	}
	if !strings.Contains(open, anywhere) {
		t.Error("a command with the network may not connect")
	}
}

// macJob prepares a command as macOS would, and returns it with its profile.
func macJob(t *testing.T, command Command) (*job, string) {
	r := newRig(t, everyTier[0], nil)
	r.home.Write(testrepo.Files{"tmp/xcrun_db": "warm"})
	r.setenv("PATH=/usr/bin:/bin", "TMPDIR="+r.home.Path("tmp"))
	j := &job{
		options: furnished(
			r.options,
		),
		user:    newUser(furnished(r.options)),
		support: support{Status: Status{Tier: Seatbelt}},
		view:    r.view,
		command: command,
	}
	must(t, j.prepare(t.Context()))
	t.Cleanup(func() { must(t, j.finish()) })
	args := j.seatbeltArgs()
	return j, args[len(args)-1]
}

// runUnconfined runs a line with a job's environment.
func runUnconfined(j *job, line string) (string, error) {
	shell := exec.Command("/bin/sh", "-c", line)
	shell.Env = j.env.List()
	output, err := shell.CombinedOutput()
	return strings.TrimSpace(string(output)), err
}

func TestMacOSProgramsFindWhatTheyNeed(t *testing.T) {
	j, profile := macJob(t, Command{})
	for _, want := range []string{
		"SystemConfiguration.configd", "(allow pseudo-tty)", `"/dev/ptmx"`, "com.apple.sandbox.pty", "kern.grade_cputype",
		"kern.tcsm_enable", "sh-thd", "user-preference-read", "RootDomainUserClient", "PowerManagement.control",
	} {
		if !strings.Contains(profile, want) {
			t.Errorf("the profile lacks %s", want)
		}
	}
	if !strings.Contains(j.env["JAVA_TOOL_OPTIONS"], "preferIPv4Stack=true") {
		t.Errorf("JAVA_TOOL_OPTIONS = %s", j.env["JAVA_TOOL_OPTIONS"])
	}
	if cache, _ := os.ReadFile(j.env["xcrun_db"]); string(cache) != "warm" {
		t.Errorf("xcrun's cache holds %q, want the user's", cache)
	}
	if len(j.env["TMPDIR"]) > 44 {
		t.Errorf("TMPDIR leaves too little of a socket's path: %s", j.env["TMPDIR"])
	}
	for line, want := range map[string]string{
		"command -v mktemp":         j.scratch("shims/mktemp"),
		"mktemp":                    j.tmp() + "/tmp.",
		"mktemp -d -t 'a b'":        j.tmp() + "/a b.",
		`mktemp "$HOME/own.XXXXXX"`: j.home() + "/own.",
	} {
		got, err := runUnconfined(j, line)
		if _, missing := os.Stat(got); err != nil || missing != nil || !strings.HasPrefix(got, want) {
			t.Errorf("%s printed %q (%v), want an existing path that starts with %q", line, got, err, want)
		}
	}
}

func TestOnMacOSAllowedHostsAreReachedThroughTheProxy(t *testing.T) {
	if _, offline := macJob(t, Command{}); strings.Contains(offline, "trustd") {
		t.Error("a command that is offline may use trustd")
	}
	j, profile := macJob(t, Command{Hosts: []string{"api.example.com"}})
	if !strings.Contains(profile, "trustd") || strings.Contains(profile, "*:*") || strings.Contains(profile, "mDNSResponder") {
		t.Errorf("want trustd, and neither the network nor name lookups:\n%s", profile)
	}
	if output, err := runUnconfined(j, `"$TOOL" tool get http://other.example.com`); err == nil || !strings.Contains(output, "allow_hosts") {
		t.Errorf("another host gave %q, %v; want the proxy's refusal", output, err)
	}
	_, err := j.noteNetworkUse()
	must(t, err)
	if got := j.refused.take(); len(got) != 1 || got[0].Entry != "other.example.com:80" {
		t.Errorf("refusals = %+v, want the other host", got)
	}
}
