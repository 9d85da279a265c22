-- The eight tables that tpchgen-cli fills, with its columns in its order.
create table region (r_regionkey int, r_name text, r_comment text);
create table nation (n_nationkey int, n_name text, n_regionkey int, n_comment text);
create table supplier (
    s_suppkey int, s_name text, s_address text, s_nationkey int, s_phone text,
    s_acctbal numeric(12, 2), s_comment text);
create table customer (
    c_custkey int, c_name text, c_address text, c_nationkey int, c_phone text,
    c_acctbal numeric(12, 2), c_mktsegment text, c_comment text);
create table part (
    p_partkey int, p_name text, p_mfgr text, p_brand text, p_type text, p_size int,
    p_container text, p_retailprice numeric(12, 2), p_comment text);
create table partsupp (
    ps_partkey int, ps_suppkey int, ps_availqty int, ps_supplycost numeric(12, 2),
    ps_comment text);
create table orders (
    o_orderkey bigint, o_custkey int, o_orderstatus text, o_totalprice numeric(12, 2),
    o_orderdate date, o_orderpriority text, o_clerk text, o_shippriority int, o_comment text);
create table lineitem (
    l_orderkey bigint, l_partkey int, l_suppkey int, l_linenumber int, l_quantity numeric(12, 2),
    l_extendedprice numeric(12, 2), l_discount numeric(12, 2), l_tax numeric(12, 2),
    l_returnflag text, l_linestatus text, l_shipdate date, l_commitdate date, l_receiptdate date,
    l_shipinstruct text, l_shipmode text, l_comment text);

\copy region from 'region.csv' csv header
\copy nation from 'nation.csv' csv header
\copy supplier from 'supplier.csv' csv header
\copy customer from 'customer.csv' csv header
\copy part from 'part.csv' csv header
\copy partsupp from 'partsupp.csv' csv header
\copy orders from 'orders.csv' csv header
\copy lineitem from 'lineitem.csv' csv header

alter table region add primary key (r_regionkey);
alter table nation add primary key (n_nationkey);
alter table supplier add primary key (s_suppkey);
alter table customer add primary key (c_custkey);
alter table part add primary key (p_partkey);
alter table orders add primary key (o_orderkey);
alter table lineitem add primary key (l_orderkey, l_linenumber);
-- Not a key: at very small scales the generator repeats a part's supplier.
create index on partsupp (ps_partkey, ps_suppkey);
create index on lineitem (l_partkey, l_suppkey);
create index on orders (o_custkey);

-- Statistics come from a random sample. A large one keeps plans alike from boot to boot.
set default_statistics_target = 500;
vacuum (freeze, analyze);
