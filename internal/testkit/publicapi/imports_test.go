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
		{"problem", "internal/rule/problem"},
		{"model", "internal/rule/model"},
		{"runtime/controller", "internal/control"},
		{"transport", "internal/link/mqtt"},
		{"trainer", "internal/train/learn"},
	}
	for i, layer := range layers[:len(layers)-1] {
		linked, err := exec.Command("go", "list", "-deps", module+layer.public, module+layer.workings).Output()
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
