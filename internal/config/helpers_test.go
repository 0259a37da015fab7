package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

// A setup is everything that Load reads. Variables and flags are separated by spaces.
type setup struct{ user, project, env, flags string }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func (s setup) load(t *testing.T) (*Config, error) {
	t.Helper()
	home, root := t.TempDir(), t.TempDir()
	writeFile(t, filepath.Join(home, ".config/bungyo/config.toml"), s.user)
	writeFile(t, filepath.Join(root, ProjectFile), s.project)
	flags := pflag.NewFlagSet("bungyo", pflag.ContinueOnError)
	Flags(flags)
	must(t, flags.Parse(strings.Fields(s.flags)))
	return Load(root, append(strings.Fields(s.env), "HOME="+home), flags)
}

func (s setup) mustLoad(t *testing.T) *Config {
	t.Helper()
	c, err := s.load(t)
	must(t, err)
	return c
}

func shown(c *Config, key string) Setting {
	for _, s := range c.Settings() {
		if s.Key == key {
			s.Source = filepath.Base(s.Source)
			return s
		}
	}
	return Setting{}
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", parts)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("error is %q, want it to contain %q", err, part)
		}
	}
}
