package backend

import (
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// fieldsOf lists a type's fields as gob knows them: by name and kind, whatever their types are called.
func fieldsOf(path string, of reflect.Type) (fields []string) {
	switch kind := of.Kind(); {
	case of == reflect.TypeFor[time.Time](), of == reflect.TypeFor[Count]():
		return []string{path + " " + of.Name()}
	case kind == reflect.Pointer:
		return fieldsOf(path, of.Elem())
	case kind == reflect.Slice, kind == reflect.Map:
		return fieldsOf(path+"["+kind.String()+"]", of.Elem())
	case kind != reflect.Struct:
		return []string{path + " " + kind.String()}
	}
	for field := range of.Fields() {
		if field.IsExported() {
			fields = append(fields, fieldsOf(path+"."+field.Name, field.Type)...)
		}
	}
	return fields
}

// Saved listings are gob, which drops a renamed field in silence, and refuses a
// whole file for a field of another kind. The list is what saved rows are read for.
func TestSavedListingsKeepTheirFields(t *testing.T) {
	saved, err := os.ReadFile("testdata/saved_fields.txt")
	if err != nil {
		t.Fatal(err)
	}
	fields := slices.Concat(fieldsOf("Pool", reflect.TypeFor[Pool]()), fieldsOf("Cluster", reflect.TypeFor[Cluster]()))
	for line := range strings.Lines(string(saved)) {
		if field := strings.TrimSpace(line); !slices.Contains(fields, field) {
			t.Errorf("other releases save and read %s, which is gone", field)
		}
	}
}
