package widgets

import (
	"slices"
	"strings"
	"testing"

	"pooldeck/keymap"
)

func wordTable(rows ...string) *Table[string, string] {
	same := func(word string) string { return word }
	table := &Table[string, string]{Key: same, Markable: true, Columns: []Column[string]{
		{Title: "WORD", Text: same},
		{Title: "SPARE", Text: strings.ToUpper, Drop: 2},
		{Title: "USEFUL", Text: same, Drop: 1},
	}}
	table.SetRows(rows)
	return table
}

func TestCursorAndMarksFollowTheirRows(t *testing.T) {
	table := wordTable("b", "d", "f")
	table.Arrange(keymap.Mark)
	table.Arrange(keymap.Mark)
	table.SetRows([]string{"a", "f", "c", "d"})
	table.Arrange(keymap.Reverse)
	if row, _ := table.Current(); row != "f" || !slices.Equal(table.Chosen(), []string{"d"}) {
		t.Errorf("the cursor is on %q and %q are chosen", row, table.Chosen())
	}
	table.SetRows([]string{"b", "d"})
	if !slices.Equal(table.Chosen(), []string{"d"}) {
		t.Errorf("a row that went and came back is marked again: %q", table.Chosen())
	}
}

func TestTheLeastUsefulColumnGoesFirst(t *testing.T) {
	for width, want := range map[int]string{40: "WORD↑ SPARE USEFUL", 20: "WORD↑ USEFUL", 10: "WORD↑"} {
		table := wordTable("节点池")
		table.Resize(width, 5)
		heading := table.View(theme, true)[0]
		if got := strings.Join(strings.Fields(heading.String()), " "); got != want {
			t.Errorf("at %d the heading is %q, want %q", width, got, want)
		}
	}
}

func TestAColumnIsSqueezedOnlyAfterLessUsefulOnesHaveGone(t *testing.T) {
	for width, want := range map[int][]int{36: {5, 6, 20}, 35: {5, 0, 26}, 21: {5, 0, 12}, 18: {5, 0, 0}} {
		table := wordTable("a")
		table.Columns[2] = Column[string]{Title: "WHY", Least: 10, Prefers: 20, Most: 40, Drop: 1, Cell: func(string, int) Text { return Text{} }}
		table.SetRows([]string{"a"})
		table.Resize(width, 5)
		if !slices.Equal(table.widths, want) {
			t.Errorf("at %d the widths are %v, want %v", width, table.widths, want)
		}
	}
}

func TestTheWindowFollowsTheCursor(t *testing.T) {
	table := wordTable(strings.Split("abcdefghij", "")...)
	table.Resize(40, 4)
	table.Move(keymap.PageDown)
	table.Move(keymap.Down)
	table.Resize(40, 4)
	if got := strings.Join(table.Visible(), ""); got != "cde" {
		t.Errorf("rows %q are in view, want cde", got)
	}
}

func TestAFilterIsGivenEachRowsOwnSearchText(t *testing.T) {
	table := wordTable("web", "", "gpu")
	table.SearchText = strings.ToUpper
	table.Filter(func(_, text string) bool { return text == "GPU" || text == "ETL" }, false)
	for _, rows := range [][]string{{"web", "", "gpu"}, {"ledger", "etl", "gpu-b"}} {
		table.SetRows(rows)
		if row, _ := table.Current(); table.Shown() != 1 || row != "gpu" && row != "etl" {
			t.Errorf("of %q, %d are shown, and the cursor is on %q", rows, table.Shown(), row)
		}
	}
}
