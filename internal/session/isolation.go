package session

import (
	"path/filepath"

	"bungyo/internal/config"
	"bungyo/internal/repo/workspace"
	"bungyo/internal/sandbox"
	"bungyo/internal/sandbox/furnish"
	"bungyo/internal/secret"
)

// Isolation confines a session to one version of a repository: no model reads what its
// seal denies, and nothing is shared with other sessions but the record.
type Isolation struct {
	sandbox.Seal
	// StateDir takes its snapshots, and CacheDir its copies and build caches. Both must lie in bungyo's own directories.
	StateDir, CacheDir string
	// Crowd is the session's own, for the commands that are run outside any session.
	Crowd Crowd
}

// Workspace returns the options with which a session opens its repository. a may be nil.
func (a *Isolation) Workspace(cfg *config.Config, env []string) workspace.Options {
	if a == nil {
		return workspace.Options{StateDir: cfg.StateDir, CacheDir: cfg.CacheDir, Env: env}
	}
	return workspace.Options{StateDir: a.StateDir, CacheDir: a.CacheDir, Env: env}
}

// Sandbox returns the sandbox that such a session runs commands in.
func (a *Isolation) Sandbox(cfg *config.Config, env []string) *sandbox.Sandbox {
	options := sandboxOptions(cfg, env, "")
	options.CacheDir = filepath.Join(a.CacheDir, "build")
	options.Seal = &a.Seal
	options.Cores = a.Crowd.cores
	return furnish.Sandbox(options)
}

func (s *Session) sandbox() *sandbox.Sandbox {
	if s.options.Isolation != nil {
		return s.options.Isolation.Sandbox(s.config, s.options.Env)
	}
	options := sandboxOptions(s.config, s.options.Env, s.repo.ProjectID())
	options.Hide = append(options.Hide, secret.Outside(s.repo.Withheld().Hidden)...)
	if len(s.repo.Withheld().Hidden) > 0 {
		options.Withholds = s.hidesInPackages
	}
	options.Cores = s.options.Crowd.cores
	return furnish.Sandbox(options)
}
