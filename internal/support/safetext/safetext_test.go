package safetext

import "testing"

func TestLineKeepsOnlyWhatIsText(t *testing.T) {
	for text, want := range map[string]string{
		"Käse\u00a0€":        "Käse\u00a0€",
		"a\x1b[2J\r\n\u009b": "a [2J   ",
		"a\u202eb\u2028":     "a b ",
	} {
		got := Line(text)
		if got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestCellIsNeverAFormula(t *testing.T) {
	for text, want := range map[string]string{"": "", "a=1": "a=1", "=1+1": "'=1+1", "@a": "'@a", "\t=1": "'\t=1"} {
		got := Cell(text)
		if got != want {
			t.Errorf("Cell(%q) = %q, want %q", text, got, want)
		}
	}
}
