package historyfile

import (
	"bufio"
	"strings"
	"testing"
)

const sample = `edgerule_history_1,name,start,end,value
unit,'=price,,,EUR/MWh
value,'=price,2026-03-10T11:00:00Z,2026-03-10T12:00:00Z,-0.5
request,7,2026-03-10T11:30:00Z,,"{""rain"":1.5,""shop"":""a,b""}"
controller,site1,,2026-03-10T12:00:00Z,{}
`

func rewrite(text string) (string, error) {
	h, err := Read("file", bufio.NewReader(strings.NewReader(text)))
	var out strings.Builder
	if err == nil {
		err = h.Write(&out)
	}
	return out.String(), err
}

func TestAFileAsUsersSaveItAgain(t *testing.T) {
	for text, complaint := range map[string]string{
		sample:                       "",
		sample + "\n,,,,\n" + sample: "",
		strings.ReplaceAll(sample, "\n", ",note\r\n"):                        "",
		strings.Replace(sample, "T11:00:00Z", " 12:00:00+01:00", 1):          "",
		strings.Replace(sample, "-0.5", "-0,5", 1):                           "file:3: the row has more cells",
		strings.Replace(sample, "2026-03-10T11:00:00Z", "10.03.26 11:00", 1): "file:3: \"10.03.26 11:00\" is not a time",
		strings.Replace(sample, "start,end", "end,start", 1):                 "file:1: the header",
		strings.ReplaceAll(sample, "\n", "\r"):                               "file:1: the header",
		strings.Replace(sample, "request,7", "request,1.8E+12", 1):           "file:4: a request needs",
	} {
		got, err := rewrite(text)
		if complaint == "" && got != sample || complaint != "" && (err == nil || !strings.Contains(err.Error(), complaint)) {
			t.Errorf("%q gave %q, %v, want %q", text, got, err, complaint)
		}
	}
}

func FuzzHistoryFile(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		once, err := rewrite(text)
		if err == nil {
			if _, err := rewrite(once); err != nil {
				t.Errorf("what was written cannot be read: %v", err)
			}
		}
	})
}
