-- Derived from TPC-H: its 22 business questions, with the values that it gives for validation.
-- A query that changes is another test, so give it another name.

-- Q1 Totals of the lines shipped up to a date, by return flag and status.
select l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
       sum(l_extendedprice * (1 - l_discount)),
       sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
       avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
from lineitem
where l_shipdate <= date '1998-12-01' - 90
group by 1, 2
order by 1, 2;

-- Q2 The cheapest European supplier of each brass part of one size.
with offers as (
    select s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment,
           rank() over (partition by p_partkey order by ps_supplycost) as place
    from part
    join partsupp on ps_partkey = p_partkey
    join supplier on s_suppkey = ps_suppkey
    join nation on n_nationkey = s_nationkey
    join region on r_regionkey = n_regionkey
    where p_size = 15 and p_type like '%BRASS' and r_name = 'EUROPE')
select s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment
from offers
where place = 1
order by s_acctbal desc, n_name, s_name, p_partkey
limit 100;

-- Q3 The most valuable orders of one segment that were not yet shipped on a date.
select o_orderkey, sum(l_extendedprice * (1 - l_discount)) as unshipped, o_orderdate,
       o_shippriority
from orders
join customer on c_custkey = o_custkey
join lineitem on l_orderkey = o_orderkey
where c_mktsegment = 'BUILDING' and o_orderdate < '1995-03-15' and l_shipdate > '1995-03-15'
group by o_orderkey
order by unshipped desc, o_orderdate
limit 10;

-- Q4 A quarter's orders with a late line, by priority.
select o_orderpriority, count(*)
from orders
where o_orderdate between '1993-07-01' and '1993-09-30'
  and o_orderkey in (select l_orderkey from lineitem where l_receiptdate > l_commitdate)
group by 1
order by 1;

-- Q5 A year's revenue in each Asian nation from trade within that nation.
select n_name, sum(l_extendedprice * (1 - l_discount)) as domestic
from region
join nation on n_regionkey = r_regionkey
join customer on c_nationkey = n_nationkey
join orders on o_custkey = c_custkey
join lineitem on l_orderkey = o_orderkey
join supplier on s_suppkey = l_suppkey and s_nationkey = c_nationkey
where r_name = 'ASIA' and o_orderdate between '1994-01-01' and '1994-12-31'
group by n_name
order by domestic desc;

-- Q6 What a band of discounts on small quantities cost in a year.
select sum(l_extendedprice * l_discount)
from lineitem
where l_shipdate between '1994-01-01' and '1994-12-31'
  and l_discount between 0.05 and 0.07
  and l_quantity < 24;

-- Q7 Trade between France and Germany, by direction and year.
select seller.n_name, buyer.n_name, extract(year from l_shipdate),
       sum(l_extendedprice * (1 - l_discount))
from lineitem
join supplier on s_suppkey = l_suppkey
join nation seller on seller.n_nationkey = s_nationkey
join orders on o_orderkey = l_orderkey
join customer on c_custkey = o_custkey
join nation buyer on buyer.n_nationkey = c_nationkey
where (seller.n_name, buyer.n_name) in (('FRANCE', 'GERMANY'), ('GERMANY', 'FRANCE'))
  and l_shipdate between '1995-01-01' and '1996-12-31'
group by 1, 2, 3
order by 1, 2, 3;

-- Q8 Brazil's share of the American market for one type of part, by year.
select extract(year from o_orderdate),
       coalesce(sum(l_extendedprice * (1 - l_discount)) filter (where seller.n_name = 'BRAZIL'), 0)
       / sum(l_extendedprice * (1 - l_discount))
from part
join lineitem on l_partkey = p_partkey
join orders on o_orderkey = l_orderkey
join customer on c_custkey = o_custkey
join nation buyer on buyer.n_nationkey = c_nationkey
join region on r_regionkey = buyer.n_regionkey
join supplier on s_suppkey = l_suppkey
join nation seller on seller.n_nationkey = s_nationkey
where p_type = 'ECONOMY ANODIZED STEEL' and r_name = 'AMERICA'
  and o_orderdate between '1995-01-01' and '1996-12-31'
group by 1
order by 1;

-- Q9 The profit on green parts, by the supplier's nation and year.
select n_name, extract(year from o_orderdate),
       sum(l_extendedprice * (1 - l_discount) - l_quantity * ps_supplycost)
from part
join partsupp on ps_partkey = p_partkey
join lineitem on l_partkey = ps_partkey and l_suppkey = ps_suppkey
join orders on o_orderkey = l_orderkey
join supplier on s_suppkey = ps_suppkey
join nation on n_nationkey = s_nationkey
where p_name like '%green%'
group by 1, 2
order by 1, 2 desc;

-- Q10 The customers whose returns lost the most revenue in a quarter.
with returns as (
    select o_custkey, sum(l_extendedprice * (1 - l_discount)) as lost
    from orders
    join lineitem on l_orderkey = o_orderkey
    where l_returnflag = 'R' and o_orderdate between '1993-10-01' and '1993-12-31'
    group by o_custkey)
select c_custkey, c_name, lost, c_acctbal, n_name, c_address, c_phone, c_comment
from returns
join customer on c_custkey = o_custkey
join nation on n_nationkey = c_nationkey
order by lost desc
limit 20;

-- Q11 The parts that make up a notable share of Germany's stock. The share shrinks with the scale.
with stock as (
    select ps_partkey, sum(ps_availqty * ps_supplycost) as worth
    from partsupp
    join supplier on s_suppkey = ps_suppkey
    join nation on n_nationkey = s_nationkey
    where n_name = 'GERMANY'
    group by ps_partkey)
select ps_partkey, worth
from stock
where worth > (select sum(worth) * 0.0001 / :scale from stock)
order by worth desc, ps_partkey;

-- Q12 Lines that left in time but arrived late, by mode of shipping and urgency.
select l_shipmode,
       count(*) filter (where o_orderpriority in ('1-URGENT', '2-HIGH')),
       count(*) filter (where o_orderpriority not in ('1-URGENT', '2-HIGH'))
from lineitem
join orders on o_orderkey = l_orderkey
where l_shipmode in ('MAIL', 'SHIP')
  and l_shipdate < l_commitdate and l_commitdate < l_receiptdate
  and l_receiptdate between '1994-01-01' and '1994-12-31'
group by 1
order by 1;

-- Q13 How many customers placed each number of orders, leaving out special requests.
with placed as (
    select count(o_orderkey) as order_count
    from customer
    left join orders on o_custkey = c_custkey and o_comment not like '%special%requests%'
    group by c_custkey)
select order_count, count(*)
from placed
group by 1
order by 2 desc, 1 desc;

-- Q14 The percentage of a month's revenue that came from promoted parts.
select 100 * sum(l_extendedprice * (1 - l_discount)) filter (where p_type like 'PROMO%')
       / sum(l_extendedprice * (1 - l_discount))
from lineitem
join part on p_partkey = l_partkey
where l_shipdate between '1995-09-01' and '1995-09-30';

-- Q15 The supplier with the highest revenue in a quarter.
with sales as (
    select l_suppkey, sum(l_extendedprice * (1 - l_discount)) as earned
    from lineitem
    where l_shipdate between '1996-01-01' and '1996-03-31'
    group by l_suppkey)
select s_suppkey, s_name, s_address, s_phone, earned
from sales
join supplier on s_suppkey = l_suppkey
where earned = (select max(earned) from sales)
order by s_suppkey;

-- Q16 How many suppliers without complaints offer each kind of part.
select p_brand, p_type, p_size, count(distinct ps_suppkey)
from part
join partsupp on ps_partkey = p_partkey
where p_size in (3, 9, 14, 19, 23, 36, 45, 49)
  and p_brand <> 'Brand#45' and p_type not like 'MEDIUM POLISHED%'
  and not exists (
      select from supplier where s_suppkey = ps_suppkey and s_comment like '%Customer%Complaints%')
group by 1, 2, 3
order by 4 desc, 1, 2, 3;

-- Q17 The yearly revenue from unusually small lines of one brand and container.
with lines as (
    select l_extendedprice, l_quantity, avg(l_quantity) over (partition by p_partkey) as usual
    from part
    join lineitem on l_partkey = p_partkey
    where p_brand = 'Brand#23' and p_container = 'MED BOX')
select sum(l_extendedprice) / 7
from lines
where l_quantity < usual / 5;

-- Q18 The dearest orders of more than 300 items, with their customers.
with large as (
    select l_orderkey, sum(l_quantity) as items
    from lineitem
    group by l_orderkey
    having sum(l_quantity) > 300)
select c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, items
from large
join orders on o_orderkey = l_orderkey
join customer on c_custkey = o_custkey
order by o_totalprice desc, o_orderdate
limit 100;

-- Q19 The revenue from three kinds of part that were flown and handed over in person.
with wanted (brand, containers, least_quantity, largest_size) as (values
    ('Brand#12', array['SM CASE', 'SM BOX', 'SM PACK', 'SM PKG'], 1, 5),
    ('Brand#23', array['MED BAG', 'MED BOX', 'MED PKG', 'MED PACK'], 10, 10),
    ('Brand#34', array['LG CASE', 'LG BOX', 'LG PACK', 'LG PKG'], 20, 15))
select sum(l_extendedprice * (1 - l_discount))
from wanted
join part on p_brand = brand and p_container = any (containers)
         and p_size between 1 and largest_size
join lineitem on l_partkey = p_partkey
             and l_quantity between least_quantity and least_quantity + 10
where l_shipmode in ('AIR', 'AIR REG') and l_shipinstruct = 'DELIVER IN PERSON';

-- Q20 Canadian suppliers who hold more of a forest part than half of what they shipped in a year.
with overstocked as (
    select ps_suppkey
    from part
    join partsupp on ps_partkey = p_partkey
    join lineitem on l_partkey = ps_partkey and l_suppkey = ps_suppkey
    where p_name like 'forest%' and l_shipdate between '1994-01-01' and '1994-12-31'
    group by ps_partkey, ps_suppkey, ps_availqty
    having 2 * ps_availqty > sum(l_quantity))
select s_name, s_address
from supplier
join nation on n_nationkey = s_nationkey
where n_name = 'CANADA' and s_suppkey in (select ps_suppkey from overstocked)
order by s_name;

-- Q21 Saudi suppliers who alone were late in a finished order that had several suppliers.
select s_name, count(*)
from nation
join supplier on s_nationkey = n_nationkey
join lineitem late on late.l_suppkey = s_suppkey and late.l_receiptdate > late.l_commitdate
join orders on o_orderkey = late.l_orderkey
where n_name = 'SAUDI ARABIA' and o_orderstatus = 'F'
  and exists (
      select from lineitem other
      where other.l_orderkey = late.l_orderkey and other.l_suppkey <> late.l_suppkey)
  and not exists (
      select from lineitem other
      where other.l_orderkey = late.l_orderkey and other.l_suppkey <> late.l_suppkey
        and other.l_receiptdate > other.l_commitdate)
group by 1
order by 2 desc, 1
limit 100;

-- Q22 Customers in seven countries who have never ordered and hold more than the usual credit.
with in_credit as (
    select c_custkey, left(c_phone, 2) as country, c_acctbal, avg(c_acctbal) over () as usual
    from customer
    where left(c_phone, 2) in ('13', '17', '18', '23', '29', '30', '31') and c_acctbal > 0)
select country, count(*), sum(c_acctbal)
from in_credit
where c_acctbal > usual and not exists (select from orders where o_custkey = c_custkey)
group by 1
order by 1;
