package session

import (
	"context"
	"slices"
	"strings"

	"bungyo/internal/config"
	"bungyo/internal/repo/toolchain"
	"bungyo/internal/secret"
)

func withheldPaths(cfg *config.Config) *secret.Paths {
	// People deny these to save tokens, and no build works without them.
	buildNeeds := func(name string) bool {
		return toolchain.IsLockFile(name) || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
			return toolchain.ArtifactNamed(part).Kind != toolchain.NoArtifact
		})
	}
	return &secret.Paths{Hidden: cfg.Hide, Denied: cfg.DeniedReads, Spared: buildNeeds}
}

// hidesInPackages applies hide to the ignored directories that the workspace shows whole, which are installed packages.
func (s *Session) hidesInPackages(name string) bool {
	hidden := s.repo.Withheld().Hides(name)
	if hidden {
		s.stream.warnOnce("hide also matches files of installed packages, and commands do not find those; " +
			"if a build needs them, start the pattern with /")
	}
	return hidden
}

// Prepare starts to read the checkout for a run that follows at once, so that this
// overlaps with [Session.Check]. The run then need not read it again.
func (s *Session) Prepare(ctx context.Context) {
	done := make(chan error, 1)
	s.preparing = done
	go func() {
		_, err := s.repo.LearnSecrets(ctx)
		done <- err
	}()
}

// learnSecrets makes the repository's secrets known.
func (s *Session) learnSecrets(ctx context.Context) error {
	if done := s.preparing; done != nil {
		s.preparing = nil
		return <-done
	}
	_, err := s.repo.LearnSecrets(ctx)
	return err
}

// recallMadeUp takes the fake credentials that the models wrote before the session was resumed.
func (s *Session) recallMadeUp(id string) error {
	inputs, err := s.store.CallInputs(id)
	for _, input := range inputs {
		s.secrets.MadeUp(input)
	}
	return err
}

func (s *Session) redactEach(texts ...*string) {
	for _, text := range texts {
		*text = s.secrets.Redact(*text)
	}
}
