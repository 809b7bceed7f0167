package orderlog

import (
	"strings"
	"testing"
	"time"

	"github.com/edgerule/edgerule/internal/kind/inventory"
)

func TestALaterRequestForTheSameDayReplacesAnEarlierOne(t *testing.T) {
	const lines = `{"time":"2024-05-01T18:00:00Z","id":1,"context":{"date":"2024-05-02"},"decision":{"<b>":900}}
{"time":"2024-05-01T19:00:00Z","id":2,"context":{"date":"2024-05-02"},"decision":{"<b>":400},"binding":["oven"]}
{"time":"2024-05-02T19:00:00Z","id":3,"context":{},"decision":{"<b>":321}}
`
	var log Log
	if err := log.Read("log", strings.NewReader(lines)); err != nil || !IsOrder([]byte(lines)) {
		t.Fatal(err)
	}
	page, err := log.Page(inventory.DefaultSpec().Inventory, time.UTC)
	var html strings.Builder
	if err != nil || page.Write(&html) != nil {
		t.Fatal(err)
	}
	for _, want := range []string{">721<", "from 3 requests", "oven", "&lt;b&gt;"} {
		if !strings.Contains(html.String(), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	err = log.Read("log", strings.NewReader("\n{"))
	if err == nil || !strings.Contains(err.Error(), "log:2") {
		t.Errorf("a broken line gives %v", err)
	}
}
