package publicapi

import (
	"os/exec"
	"strings"
	"testing"
)

func TestImportsGoOneWay(t *testing.T) {
	const module = "github.com/edgerule/edgerule/"
	// Each layer may link those before it, and none after it.
	layers := []struct{ public, workings string }{
		{"projector", "projector"},
		{"problem", "internal/problem"},
		{"model", "internal/model"},
		{"runtime/controller", "internal/controller"},
		{"transport", "internal/transport"},
		{"trainer", "internal/learn"},
	}
	for i, layer := range layers[:len(layers)-1] {
		linked, err := exec.Command("go", "list", "-deps", module+layer.public, module+layer.workings+"/...").Output()
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(linked), module+layer.workings+"\n") {
			t.Fatalf("%s is not among\n%s", layer.workings, linked)
		}
		for _, later := range layers[i+1:] {
			if strings.Contains(string(linked), module+later.workings+"\n") {
				t.Errorf("%s links %s", layer.public, later.workings)
			}
		}
	}
}
