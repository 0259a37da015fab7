package mcpclient

import (
	"testing"

	"bungyo/internal/agent"
)

func TestAPropertyWithNoTypeIsNotPortable(t *testing.T) {
	for property, want := range map[string]bool{
		`{"type":"string"}`:             true,
		`{"anyOf":[{"type":"string"}]}`: true,
		`{"enum":["a"]}`:                false,
	} {
		schema := `{"type":"object","properties":{"p":` + property + `}}`
		if got := IsPortable(agent.Definition{Name: "t", Schema: []byte(schema)}); got != want {
			t.Errorf("%s: portable = %t, want %t", property, got, want)
		}
	}
}
