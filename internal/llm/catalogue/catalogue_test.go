package catalogue

import (
	"bytes"
	"encoding/json"
	"math"
	"path"
	"slices"
	"testing"
	"time"
)

func TestTheFileIsDatedAndHasNoUnknownField(t *testing.T) {
	decoder := json.NewDecoder(bytes.NewReader(modelsJSON))
	decoder.DisallowUnknownFields()
	var c contents
	if err := decoder.Decode(&c); err != nil {
		t.Fatal(err)
	}
	if _, err := time.Parse(time.DateOnly, c.Date); err != nil {
		t.Errorf("date: %v", err)
	}
	if len(c.Sources) == 0 {
		t.Error("the file names no source")
	}
}

func TestEveryModelIsComplete(t *testing.T) {
	for _, m := range Models() {
		found, _ := Find(m.Name)
		efforts := slices.DeleteFunc(slices.Clone(Efforts()), func(effort string) bool {
			return !slices.Contains(m.Traits.Efforts, effort)
		})
		chargesForWrites := m.Vendor == "anthropic" || m.Vendor == "openai"
		markup := map[bool]float64{true: 1.25, false: 1}[chargesForWrites]
		for condition, holds := range map[string]bool{
			"no earlier entry has its name":         found.ID() == m.ID() && found.Rate == m.Rate,
			"its name shows its vendor":             VendorOf(m.Name) == m.Vendor,
			"0 < max_output <= window":              0 < m.Traits.MaxOutput && m.Traits.MaxOutput <= m.Traits.Window,
			"its efforts are valid and in order":    slices.Equal(efforts, m.Traits.Efforts),
			"0 < cache_read < input":                0 < m.Rate.CacheRead && m.Rate.CacheRead < m.Rate.Input,
			"write_short follows from input":        math.Abs(m.Rate.WriteShort-markup*m.Rate.Input) < 1e-9,
			"write_long is higher than write_short": m.Rate.WriteLong > m.Rate.WriteShort || !chargesForWrites,
			"output is higher than write_long":      m.Rate.Output > m.Rate.WriteLong,
		} {
			if !holds {
				t.Errorf("%s: want that %s; got %+v", m.Name, condition, m)
			}
		}
	}
}

func TestEveryModelThatIsChosenForTheUserIsListed(t *testing.T) {
	chosen := []string{Defaults().Orchestrator, Defaults().Implementer}
	for _, name := range PairNames() {
		chosen = append(chosen, PairNamed(name).Orchestrator, PairNamed(name).Implementer)
	}
	for from, to := range load().StepUps {
		chosen = append(chosen, path.Base(from), path.Base(to))
	}
	for _, m := range Models() {
		chosen = append(chosen, m.Traits.ServerFallbacks...)
		if m.Traits.Fallback != "" {
			chosen = append(chosen, m.Traits.Fallback)
		}
	}
	for _, name := range chosen {
		if m, _ := Find(name); m.Name != name {
			t.Errorf("%s is not a listed model", name)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for b.Loop() {
		if err := json.Unmarshal(modelsJSON, new(contents)); err != nil {
			b.Fatal(err)
		}
	}
}

func TestFindShort(t *testing.T) {
	for part, want := range map[string]string{
		"opus": "claude-opus-5-6", "fable-5": "claude-fable-5", "5.6-luna": "gpt-5.6-luna", "luna": "gpt-6-luna",
		"claude-opus-5": "claude-opus-5", "flash": "", "op": "", "": "",
	} {
		if got, _ := FindShort(part); got.Name != want {
			t.Errorf("FindShort(%q) = %q, want %q", part, got.Name, want)
		}
	}
}
