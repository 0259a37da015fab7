package input

import (
	"fmt"
	"testing"
)

func TestMentions(t *testing.T) {
	for request, want := range map[string]string{
		"fix @a.go:3-9, then (@b.go#F).": "[[a.go:3-9] [b.go#F]]",
		`read @"設計 メモ.md" first`:         "[[設計 メモ.md]]",
		"この@a.goと＠b.goを直して":              "[[a.goと a.go] [b.goを直して b.go]]",
		"@docs/設計.md、よろしく":               "[[docs/設計.md]]",
		"@設計.mdを見て":                      "[[設計.mdを見て 設計.md]]",
		"mail dev@example.com @ noon":    "[]",
	} {
		if got := fmt.Sprint(mentions(request)); got != want {
			t.Errorf("mentions(%q) = %s, want %s", request, got, want)
		}
	}
}
