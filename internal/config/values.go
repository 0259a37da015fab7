package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"bungyo/internal/base/text"
)

const (
	auto = "auto"
	none = "none"
)

// quote shows a value in a message, briefly and harmlessly.
func quote(s string) string { return `"` + text.Line(s, 80) + `"` }

// oneOf returns a parser that takes only these words.
func oneOf(what string, choices ...string) func(string) (string, error) {
	return func(s string) (string, error) {
		if slices.Contains(choices, text.Plain(s)) {
			return text.Plain(s), nil
		}
		hint := cmp.Or(text.Suggest(s, choices), "; use one of "+strings.Join(choices, ", "))
		return "", fmt.Errorf("unknown %s %s%s", what, quote(s), hint)
	}
}

// parseList reads an array, or a text with commas between its items.
func parseList(e entry, parse func(string) (string, error)) (all []string, err error) {
	items := e.list
	if items == nil {
		items = strings.Split(e.text, ",")
	}
	for _, item := range items {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		parsed, err := parse(item)
		if err != nil {
			return nil, err
		}
		all = append(all, parsed)
	}
	return all, nil
}

func parseText(s string) (string, error) { return s, nil }

func parseToggle(s string) (bool, error) {
	switch text.Plain(s) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s is neither true nor false", quote(s))
}

func parseDollars(s string) (float64, error) {
	n, err := strconv.ParseFloat(strings.TrimSpace(strings.Trim(text.Plain(s), "$")), 64)
	if err != nil || math.IsNaN(n) || math.IsInf(n, 0) || n < 0 {
		return 0, fmt.Errorf("%s is not an amount of dollars; write one such as 5 or 0.50", quote(s))
	}
	return n, nil
}

func parseBudget(s string) (float64, error) {
	n, err := parseDollars(s)
	if err == nil && n == 0 {
		return 0, errors.New("a budget of 0 allows no work; give an amount above it")
	}
	return n, err
}

func formatDollars(n float64) string { return "$" + strconv.FormatFloat(n, 'f', -1, 64) }

func parseCount(s string) (int, error) {
	n, err := strconv.Atoi(strings.ReplaceAll(text.Plain(s), "_", ""))
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%s is not a whole number above 0; write it in digits alone", quote(s))
	}
	return n, nil
}

func parseDuration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(strings.ReplaceAll(text.Plain(s), " ", ""))
	if err != nil || d <= 0 {
		return 0, fmt.Errorf(`%s is not a duration above 0; write one with its unit, such as "90s" or "10m"`, quote(s))
	}
	return d, nil
}

var tiers = []string{auto, "full", "reduced", none}

func parseTier(s string) (string, error) {
	tier, err := oneOf("sandbox tier", tiers...)(s)
	if tier == auto {
		return "", nil
	}
	return tier, err
}

func (c *Config) parseDirectory(s string) (string, error) {
	if s == "~" || strings.HasPrefix(s, "~/") {
		s = c.env["HOME"] + s[1:]
	}
	if !filepath.IsAbs(s) {
		return "", fmt.Errorf("%s is a relative path; start it with / or ~/", quote(s))
	}
	return filepath.Clean(s), nil
}

// parseVariable does not quote a bad name, which is most often a key pasted in its place.
func parseVariable(s string) (string, error) {
	s = strings.TrimPrefix(s, "$")
	if s == "" || strings.Trim(strings.ToLower(s), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return "", errors.New("takes the name of an environment variable, such as MY_TOKEN, not its value")
	}
	return s, nil
}
