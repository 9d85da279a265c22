"""A C project that is the same, byte for byte, wherever and whenever it is generated.

Its text is part of the test: a change here needs a new name for the project.
"""

from pathlib import Path

FUNCTIONS_A_FILE = 12

_MAKEFILE = """\
OBJECTS := $(patsubst %.c,%.o,$(sort $(wildcard *.c)))

program: $(OBJECTS)
\t$(CC) $(LDFLAGS) -o $@ $(OBJECTS) -lm

%.o: %.c project.h
\t$(CC) -O2 $(CFLAGS) -c -o $@ $<

clean:
\trm -f program *.o
"""
# System headers give the compiler many files to open, as a real project does.
_HEADERS = ("ctype", "errno", "math", "signal", "stdint", "stdio", "stdlib", "string", "time")
_FUNCTION = """
uint64_t step_{file}_{index}(struct table *table, uint64_t seed)
{{
    char text[32];
    for (size_t i = 0; i < table->size; i++) {{
        seed = seed * {factor}u + table->cells[(i + {index}) % table->size];
        switch ((seed >> {shift}) & 3) {{
        case 0: table->cells[i] ^= seed / {factor}u; break;
        case 1: table->weight += sqrt((double)(seed % {factor}u)); break;
        case 2: seed += (uint64_t)snprintf(text, sizeof text, "%zu:{file}", i); break;
        default:
            for (size_t j = i; j > 0 && table->cells[j - 1] > table->cells[j]; j--) {{
                uint64_t held = table->cells[j];
                table->cells[j] = table->cells[j - 1];
                table->cells[j - 1] = held + {shift};
            }}
        }}
    }}
    return {following};
}}
"""


def generate(folder: Path, files: int) -> None:
    includes = "".join(f"#include <{name}.h>\n" for name in _HEADERS)
    table = "struct table { size_t size; double weight; uint64_t *cells; };\n"
    sources = {
        "Makefile": _MAKEFILE,
        "project.h": includes + table,
        "main.c": "int main(void) { return 0; }\n",
        **{f"unit_{file:05}.c": _unit(file) for file in range(files)},
    }
    folder.mkdir()
    for name, text in sources.items():
        (folder / name).write_text(text, encoding="ascii")


def _unit(file: int) -> str:
    functions = (
        _FUNCTION.format(
            file=file,
            index=index,
            factor=(file * FUNCTIONS_A_FILE + index) * 7919 % 1_000_003 + 3,
            shift=(file + 5 * index) % 59 + 1,
            following=f"step_{file}_{index - 1}(table, seed)" if index % 3 else "seed",
        )
        for index in range(FUNCTIONS_A_FILE)
    )
    return '#include "project.h"\n' + "".join(functions)
