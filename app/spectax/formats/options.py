"""What an uploader can say of files that do not say it themselves."""

from pydantic import BaseModel, ConfigDict, Field


class ImportOptions(BaseModel):
    """The fields of `/imports`, as typed. An empty one counts as not given."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    machine: str = Field("", description="The machine's name.")
    cpu_model: str = Field("", description="Its CPU, in any usual spelling.")
    kernel: str = Field("", description="The kernel's version, as `uname -r` prints it.")
    label: str = Field("", description="A name for the configuration.")
    flags: str = Field("", description="Mitigation flags: `pti=on,pcid=off`.")
    cmdline: str = Field("", description="The kernel's command line.")
    microcode: str = Field("", description="The microcode revision.")
    host: str = Field("", description="Saved `lscpu`, sysfs or `spectax host` output.")
    boot_id: str = Field("", description="Any name for the boot that the files come from.")
    workload: str = Field("", description="`oltp`, `olap`, `redis`, `nginx`, `compile` or a slug.")
    test: str = Field("", description="The test's name.")
    metric: str = Field("", description="The metric's name.")
    params: str = Field("", description="Parameters of the tests: `scale=100,clients=16`.")
    format: str = Field("", description="The reader to use, where the content does not tell.")
    columns: str = Field("", description="A table's columns: `config=run,boot=iteration`.")
    unit: str = Field("", description="The unit of a table's values.")
    better: str = Field("", description="`higher` or `lower`, for a table's values.")
    source: str = Field("", description="Whom to credit.")
