package eval

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"bungyo/internal/config"
	"bungyo/internal/eval/score"
)

// UsualArms returns the arms that answer whether the split pays.
func UsualArms() []string {
	return []string{"split", "orchestrator:high", "orchestrator:low", "implementer"}
}

// An arm is the settings that one way of doing the tasks runs under.
type arm struct {
	score.Arm
	config *config.Config
}

// key changes with whatever makes it another contestant.
func (a arm) key() string {
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q %t %q", a.Models, a.Solo, a.config.Fallback)))
}

// models returns those that it starts a run with.
func (a arm) models() []config.Model {
	if a.Solo {
		return []config.Model{a.config.Implementer}
	}
	return []config.Model{a.config.Orchestrator, a.config.Implementer, a.config.Scout}
}

func parseArms(cfg *config.Config, specs []string) ([]arm, error) {
	var arms []arm
	for _, spec := range specs {
		a, err := parseArm(cfg, strings.TrimSpace(spec))
		if err != nil {
			return nil, fmt.Errorf("arm %q: %w (an arm is split, orchestrator, implementer, MODEL or MODEL+MODEL; a model may end in :effort)", spec, err)
		}
		if slices.ContainsFunc(arms, func(other arm) bool { return other.key() == a.key() }) {
			continue
		}
		if slices.ContainsFunc(arms, func(other arm) bool { return other.Name == a.Name }) {
			a.Name = spec // the same models at other providers
		}
		arms = append(arms, a)
	}
	if len(arms) == 0 {
		return nil, errors.New("there is no arm; leave --arms out for the usual four")
	}
	return arms, nil
}

func parseArm(cfg *config.Config, spec string) (a arm, err error) {
	switch lead, worker, pair := strings.Cut(spec, "+"); {
	case strings.EqualFold(spec, "split"):
		a.Name, a.config = "split", cfg
	case pair:
		if a.config, err = cfg.WithModel("orchestrator", spell(cfg, lead)); err == nil {
			a.config, err = a.config.WithModel("implementer", spell(cfg, worker))
		}
	default:
		a.Solo = true
		a.config, err = cfg.WithModel("implementer", spell(cfg, spec))
	}
	if err != nil {
		return a, err
	}
	c := a.config
	if slices.ContainsFunc(a.models(), func(m config.Model) bool { return m.Provider == config.Codex }) {
		return a, errors.New("the Codex CLI reads files outside bungyo's sandbox, so the answers cannot be kept from it; name its model as openai/NAME")
	}
	a.Models = map[string]string{"implementer": inFull(c.Implementer)}
	if a.Solo {
		a.Name = inShort(c.Implementer) + " alone"
		return a, nil
	}
	a.Name = cmp.Or(a.Name, inShort(c.Orchestrator)+"+"+inShort(c.Implementer))
	a.Models["orchestrator"], a.Models["scout"] = inFull(c.Orchestrator), inFull(c.Scout)
	if c.Stronger.Provider == config.Codex {
		a.config, err = c.WithModel("stronger", "none")
	} else if c.Stronger.Name != "" {
		a.Models["stronger"] = inFull(c.Stronger)
	}
	return a, err
}

// spell puts a role's model in place of its name.
func spell(cfg *config.Config, spec string) string {
	spec = strings.TrimSpace(spec)
	role, effort, _ := strings.Cut(strings.ToLower(spec), ":")
	if m, ok := map[string]config.Model{"orchestrator": cfg.Orchestrator, "implementer": cfg.Implementer}[role]; ok {
		return m.String() + ":" + cmp.Or(effort, m.Effort)
	}
	return spec
}

func inFull(m config.Model) string  { return m.String() + ":" + m.Effort }
func inShort(m config.Model) string { return m.Name + ":" + m.Effort }
